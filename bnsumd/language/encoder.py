"""The text encoder: what a text in any language means, as a vector for each token or for the whole."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bnsumd import log, models
from bnsumd.extras import has_extra
from bnsumd.text import line

DEFAULT = models.DEFAULT_ENCODER
MOST_TOKENS = 128  # of a text, as in the model's training
BATCH = 1024  # tokens
START, END, UNKNOWN = 0, 2, 3  # XLM-R's numbers. Its other tokens come one later than SentencePiece's.


class Encoder:
    def __init__(self, folder: Path) -> None:
        import ctranslate2
        from sentencepiece import SentencePieceProcessor

        self.name = (folder / "identity.txt").read_text()  # from the makers' weights, wherever they lay
        self._whole, self._lower = (
            ctranslate2.Encoder(str(place), compute_type="int8", intra_threads=1)
            for place in (folder, folder / "lower")
        )
        self._pieces = SentencePieceProcessor(model_file=str(folder / "sentencepiece.bpe.model"))

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text."""
        means = [states.mean(0) for states in self.states(texts)]
        return np.array([mean / np.linalg.norm(mean) for mean in means], np.float32)

    def tokens(self, text: str) -> list[int]:
        pieces = self._pieces.encode(text.encode(errors="replace"))[: MOST_TOKENS - 2]
        return [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]

    def states(self, texts: Sequence[str], *, middle: bool = False) -> list[NDArray[np.float32]]:
        """The last layer or the middle one for each text: a row for each of its `tokens`."""
        network, tokens = self._lower if middle else self._whole, [self.tokens(text) for text in texts]
        # Only texts of one length share a batch. Padding would change the rounding, and with it the result.
        by_length = defaultdict(list)
        for place, row in enumerate(tokens):
            by_length[len(row)].append(place)
        states: dict[int, NDArray[np.float32]] = {}
        for length, places in by_length.items():
            for first in range(0, len(places), BATCH // length):
                batch = places[first : first + BATCH // length]
                output = network.forward_batch([tokens[place] for place in batch])
                states.update(zip(batch, np.array(output.last_hidden_state), strict=True))
        return [states[place] for place in range(len(texts))]


def encoder(name: str | None) -> Encoder | None:
    """None if the model is not on this machine or cannot be run."""
    if not (name and has_extra("asr")):
        return None
    try:
        return _load(weights.parent) if (weights := models.text_encoder(name).find()) else None
    except (OSError, RuntimeError, ValueError) as error:
        log.warning(f"cannot load the meaning model {name}: {line(str(error))}")
        return None


_load = lru_cache(maxsize=1)(Encoder)
