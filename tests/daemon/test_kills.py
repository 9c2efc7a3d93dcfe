from tests.benchmarks.kills import PHASES, soak


def test_a_kill_in_each_phase_loses_and_repeats_nothing(tmp_path):
    landed, _, _ = soak(tmp_path, len(PHASES))
    assert landed.total() == len(PHASES)
