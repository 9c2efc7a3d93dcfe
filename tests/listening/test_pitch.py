import numpy as np
import pytest

from bnsumd.listening.features import Spectrogram
from bnsumd.listening.pitch import PITCH_BINS, pitch
from bnsumd.span import RATE


def pitch_of(audio):
    spectrogram = Spectrogram()
    return pitch(np.concatenate(spectrogram.push(audio) + spectrogram.finish())[2:-2, :PITCH_BINS])


@pytest.mark.parametrize("hertz", [85, 120, 210, 340])
def test_the_pitch_of_a_harmonic_sound(hertz):
    time = np.arange(RATE) / RATE
    audio = sum(np.sin(2 * np.pi * hertz * order * time + order**2) / order for order in range(1, 20))
    assert pitch_of(audio) == pytest.approx(hertz, rel=0.03)


def test_noise_and_silence_are_unvoiced():
    assert (pitch_of(np.random.default_rng(0).standard_normal(RATE)) > 0).mean() < 0.05
    assert not pitch_of(np.zeros(RATE)).any()
