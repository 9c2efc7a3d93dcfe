"""Prosody: how speech sounds on either side of the start of each phrase.

In most languages a reader ends a sentence low and pauses, and opens a new subject after a longer pause,
higher and louder than usual. Everything is measured against the same voice in the same show.
"""

import numpy as np

from bnsumd.diarization.embeddings import unit
from bnsumd.diarization.segment import Segment
from bnsumd.span import Span
from bnsumd.stories.phrases import Phrases, shifted
from bnsumd.stories.weights import Array, Linear, Weights, sigmoid

WIDTHS = (8, 25, 75, 200)  # voiced frames: a syllable, a word, a phrase, a sentence
OCTAVE_ERROR = 0.6  # a pitch this far from its voice's mean, in log hertz, is taken for a wrong measurement
LONGEST_PAUSE = 3.0  # seconds; a longer pause counts as this long
SURE = 5.0  # log-odds that a new voice starts a new sentence
OF_THE_NEXT = ("pause", "pitch_after_75", "accent_after_75", "energy_after_75")
PRIOR = 3.0  # a voice's mean and spread are drawn towards the usual, as if by this many more phrases


def prosody(phrases: Phrases, weights: Weights) -> dict[str, Array]:
    """The log-odds that a sentence starts with each phrase, and the evidence that a story does."""
    measures = measure(phrases)
    sentence = sentence_odds(phrases, measures, weights.sentence)
    scaled = against_other_sentences(phrases, measures, sentence)
    onset = weights.onset.odds(scaled, len(phrases)).clip(-8, 5)
    # Pitch and energy over longer stretches go only to the onset model, which is fitted on real readers.
    near = {name: values for name, values in measures.items() if not name.endswith(("_75", "_200"))}
    return {f"sound_{name}": values for name, values in near.items()} | {
        "sentence": sentence,
        "onset": onset,
        "onset_within": np.where(phrases.opens_speech, -8, onset),
        "unusual_pause": scaled["pause"],
    }


def sentence_odds(phrases: Phrases, measures: dict[str, Array], model: Linear) -> Array:
    return np.where(phrases.opens_speech, SURE, model.odds(measures, len(phrases)))


def measure(phrases: Phrases) -> dict[str, Array]:
    order = np.argsort(phrases.voice, kind="stable")  # so that a window stays within one voice
    voice = np.unique(phrases.voice, return_inverse=True)[1]
    contours = [phrases.segments[index].packed_contours for index in order.tolist()]
    counts = np.array([len(one) // 2 for one in contours])
    whole = Segment(Span(0, 0), None, packed_contours=b"".join(contours))
    frames = np.flatnonzero(hertz := whole.pitch)
    speaker = np.repeat(voice[order], counts)[frames]
    pitch = np.log(hertz[frames])
    sound = np.abs(pitch - _mean(pitch, speaker)) < OCTAVE_ERROR
    frames, speaker = frames[sound], speaker[sound]
    pitch = _standard(pitch[sound], speaker, floor=0.05).clip(-2.5, 3)
    energy = _standard(whole.energy[frames], speaker, floor=1).clip(-3, 3)
    onsets = np.empty(len(phrases), np.intp)
    onsets[order] = np.cumsum(counts) - counts
    places = np.searchsorted(frames, onsets)

    found = {"voiced_before": (places - np.searchsorted(frames, onsets - 20)) / 20}
    level = np.r_[0, whole.energy.cumsum(dtype=np.float64)]
    usual_level = _mean(np.array([one.level for one in phrases.segments]), voice)
    for width in (5, 20):
        found[f"level_after_{width}"] = (
            level.take(onsets + width, mode="clip") - level[onsets]
        ) / width - usual_level
        found[f"level_before_{width}"] = (
            level[onsets] - level.take(onsets - width, mode="clip")
        ) / width - usual_level
    for name, values in (("pitch", pitch), ("accent", np.maximum(pitch, 0) ** 2), ("energy", energy)):
        sums = np.r_[0, values.cumsum(dtype=np.float64)]
        for width in WIDTHS:
            found[f"{name}_after_{width}"] = (sums.take(places + width, mode="clip") - sums[places]) / width
            found[f"{name}_before_{width}"] = (sums[places] - sums.take(places - width, mode="clip")) / width

    within = ~phrases.opens_speech
    pause = np.log(np.minimum(phrases.pause, LONGEST_PAUSE) + 0.1)
    usual = np.log(0.4) + _mean(pause - np.log(0.4), voice, within & (phrases.pause > 0), PRIOR)
    pause = np.where(within, pause - usual, 0)
    neighbours = [shifted(pause, steps, -1) for steps in (-3, -2, -1, 1, 2, 3)]
    return found | {
        "pause": pause,
        "pause_over_neighbours": pause - np.max(neighbours, 0),
        "pause_after": shifted(pause, 1, 0),
        "pause_before": shifted(pause, -1, 0),
        "no_pause": (phrases.pause == 0) & within,
        "length": np.log(phrases.length),
        "length_before": shifted(np.log(phrases.length), -1, 0),
        "change": np.array([one.change for one in phrases.segments]).clip(-150, 150) * within / 50,
        **{f"timbre_{width}": _steadiness(phrases, voice, width) * within for width in (1, 3)},
    }


def against_other_sentences(
    phrases: Phrases, measures: dict[str, Array], sentence: Array
) -> dict[str, Array]:
    """Each measure in standard deviations from where the same voice starts its other sentences."""
    voice = np.unique(phrases.voice, return_inverse=True)[1]
    weights = sigmoid(sentence) * ~phrases.opens_speech + 1e-3
    scaled = {"sentence": np.log(sigmoid(sentence) + 1e-3), "sentence_odds": sentence.clip(-4, 4)}
    for name, values in measures.items():
        centred = values - _mean(values, voice, weights)
        overall = np.average(centred**2, weights=weights) + 1e-3
        spread = overall + _mean(centred**2 - overall, voice, weights, PRIOR)
        scaled[name] = (centred / np.sqrt(spread)).clip(-3, 3)
    # A story's first sentence also stands out from its second.
    starts = np.r_[np.flatnonzero(sentence > 0), len(phrases)]
    following = starts[np.searchsorted(starts, np.arange(len(phrases)), "right")]
    return scaled | {f"next_{name}": np.r_[scaled[name], 0][following] for name in OF_THE_NEXT}


def _mean(values: Array, groups: Array, weights: Array | None = None, prior: float = 1e-9) -> Array:
    """For each value, its group's mean, drawn towards zero by `prior`."""
    sums = np.bincount(groups, values if weights is None else values * weights)
    return np.asarray(sums / (np.bincount(groups, weights) + prior))[groups]


def _standard(values: Array, groups: Array, floor: float) -> Array:
    centred = values - _mean(values, groups)
    return np.asarray(centred / np.maximum(np.sqrt(_mean(centred**2, groups)), floor))


def _steadiness(phrases: Phrases, voice: Array, width: int) -> Array:
    """The cosine between how a voice differs from its usual sound before each phrase and after its start."""
    seconds = np.linalg.norm(phrases.embeddings, axis=1, keepdims=True)
    members = (voice == np.arange(voice.max() + 1)[:, None]).astype(np.float32)
    usual = members @ phrases.embeddings / (members @ seconds + 1e-6)
    sums = np.cumsum(np.vstack([0 * usual[0], phrases.embeddings - seconds * usual[voice]]), 0)
    places = np.arange(len(phrases))
    before = sums[places] - sums.take(places - width, 0, mode="clip")
    after = sums.take(places + width, 0, mode="clip") - sums[places]
    return np.asarray(np.vecdot(unit(before), unit(after)))
