import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bnsumd.transcripts.condensing import condensed


def encoded(count, seed):
    """Like the encoder's: frames that drift slowly about one direction, and a few that point away from it."""
    chance = np.random.default_rng(seed)
    frames = 5 + np.sin(np.arange(count)[:, None] / 20 + 7 * chance.random(16))
    sinks = chance.choice(count, count // 40, replace=False)
    frames[sinks] = chance.random((len(sinks), 16)) - 3
    return frames.astype(np.float32), sinks


@settings(derandomize=True, max_examples=40)
@given(st.integers(50, 1500), st.integers(0, 400), st.integers(0, 99))
def test_every_sink_is_kept_whole_and_every_new_frame_is_like_the_one_at_its_time(count, spare, seed):
    frames, sinks = encoded(count, seed)
    short, starts = condensed(frames, count // 2 + spare, 2)
    assert len(short) == count // 2 + spare and (np.diff(starts) >= 0).all()
    assert all((short == frames[sink]).all(1).any() for sink in sinks)
    assert np.median(abs(short - frames[starts])) < 0.05 and abs(short - frames[starts]).max() < 1
    assert np.diff([-1, *starts, count]).max() <= 6


def test_a_stride_of_one_changes_nothing():
    frames, _ = encoded(1500, 1)
    assert np.allclose(condensed(frames, 1500, 1)[0], frames)
