"""Short-time spectra of a stream, and the mel bands, cepstra and pitch that come from them."""

import numpy as np
from numpy.typing import NDArray

from bnsumd.span import RATE

Floats = NDArray[np.float32]

HOP = 320
WINDOW = 640  # 40 ms resolves the harmonics of a deep voice, so pitch comes from the same spectrum
FRAME_RATE = RATE // HOP
BANDS = 64


class Spectrogram:
    """Power spectra in batches of a fixed size, so that rounding never depends on how samples arrive.

    Frame i is centred on the samples from i * hop to (i + 1) * hop.
    """

    def __init__(self, window: int = WINDOW, hop: int = HOP, batch: int = 250) -> None:
        self._hop, self._batch = hop, batch
        taper = np.hanning(window + 1)[:-1]
        # Scaled so that a frame's powers add up to its mean square.
        self._taper = (taper * np.sqrt(2 * window / (taper**2).sum())).astype(np.float32)
        self._margin = (window - hop) // 2
        self._waiting: list[Floats] = [np.zeros(self._margin, np.float32)]
        self._count = self._margin

    def push(self, block: Floats) -> list[Floats]:
        self._waiting.append(np.array(block, np.float32))
        self._count += len(block)
        step = self._batch * self._hop
        needed = step + len(self._taper) - self._hop
        if self._count < needed:
            return []
        audio = np.concatenate(self._waiting)
        starts = range(0, self._count - needed + 1, step)
        self._waiting = [audio[len(starts) * step :]]
        self._count = len(self._waiting[0])
        return [self._power(audio[start : start + needed]) for start in starts]

    def finish(self) -> list[Floats]:
        audio = np.concatenate([*self._waiting, np.zeros(self._margin, np.float32)])
        return [self._power(audio)] if len(audio) >= len(self._taper) else []

    def _power(self, audio: Floats) -> Floats:
        frames = np.lib.stride_tricks.sliding_window_view(audio, len(self._taper))[:: self._hop]
        # Without a `norm`, numpy works in double precision and takes eight times as long.
        power: Floats = np.square(np.abs(np.fft.rfft(frames * self._taper, norm="forward")))
        return power


def running_max(values: Floats, reach: int) -> Floats:
    """The greatest within `reach` of each value, leaving out that many values at either end."""
    # Numpy compares a few long rows much faster than it searches many short ones.
    highest: Floats = np.lib.stride_tricks.sliding_window_view(values, len(values) - 2 * reach).max(0)
    return highest


def mel_filters(bands: int = BANDS, window: int = WINDOW, low: float = 60, high: float = 7600) -> Floats:
    """Triangular filters as a (bins, bands) matrix."""
    edges = 700 * np.expm1(np.linspace(np.log1p(low / 700), np.log1p(high / 700), bands + 2))
    hertz = np.fft.rfftfreq(window, 1 / RATE)[:, None]
    rising = (hertz - edges[:-2]) / np.diff(edges)[:-1]
    falling = (edges[2:] - hertz) / np.diff(edges)[1:]
    filters: Floats = np.maximum(0, np.minimum(rising, falling)).astype(np.float32)
    return filters


def cepstral_basis(bands: int, orders: range) -> Floats:
    """The cosine transform from log band energies to MFCCs, as a (bands, orders) matrix."""
    angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, orders)
    basis: Floats = (np.sqrt(2 / bands) * np.cos(angles)).astype(np.float32)
    return basis


PITCH_BINS = 64  # up to 1,600 Hz
CANDIDATES = np.geomspace(65, 420, 112, dtype=np.float32)
VOICED = 0.2


def _combs() -> Floats:
    hertz = np.arange(PITCH_BINS)[:, None] * RATE / WINDOW
    harmonic = hertz / CANDIDATES
    combs = np.zeros_like(harmonic)
    # Each comb has teeth only at prime harmonics, so a comb at half the true pitch scores badly.
    for order in (1, 2, 3, 5, 7, 11, 13, 17, 19, 23):
        distance = np.abs(harmonic - order)
        combs += np.cos(2 * np.pi * harmonic) * np.select([distance < 0.25, distance < 0.75], [1, 0.5])
    combs /= np.sqrt(hertz + 1)
    scaled: Floats = (combs / np.linalg.norm(combs.clip(0), axis=0)).astype(np.float32)
    return scaled


_COMBS = _combs()


def pitch(power: Floats) -> Floats:
    """Hertz for each row of the lowest PITCH_BINS powers; 0 where the frame is not voiced."""
    loudness = np.sqrt(np.sqrt(power))
    match = loudness @ _COMBS
    best = match.argmax(1)
    voiced = match[np.arange(len(best)), best] > VOICED * np.linalg.norm(loudness, axis=1)
    hertz: Floats = CANDIDATES[best] * voiced
    return hertz
