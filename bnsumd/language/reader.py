"""Reads sentences with the text encoder, each only once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bnsumd.language.encoder import Encoder

FADE = 0.6  # the weight of a token in a sentence's opening, over that of the token before it


class Reader:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.name = encoder, encoder.name
        self.known: dict[str, NDArray[np.float16]] = {}

    def cues(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Five vectors for each text, of which the first is its meaning.

        The meaning alone hides small words such as "he" or "meanwhile", which tell a sentence's role. They
        show in how it opens and closes, and best in the encoder's middle layer. The last layer is more alike
        across languages.
        """
        unread = list(dict.fromkeys(text for text in texts if text not in self.known))
        layers = self.encoder.states(unread), self.encoder.states(unread, middle=True)
        for text, last, middle in zip(unread, *layers, strict=True):
            self.known[text] = np.vstack([_pooled(last)[:2], _pooled(middle)]).astype(np.float16)
        return np.array([self.known[text] for text in texts], np.float32)


def _pooled(states: NDArray[np.float32]) -> NDArray[np.floating]:
    """The mean of all tokens, of the first few and of the last few."""
    inner = states[1:-1] if len(states) > 2 else states
    fading = FADE ** np.arange(len(inner))
    return np.vstack([states.mean(0), np.array([fading, fading[::-1]]) @ inner / fading.sum()])
