"""A small time-delay network for voice activity, music detection and speaker embeddings.

training/fit_network.py fits the weights. Each matrix holds its biases as its last row. Embeddings are stored
for good, so any new weights must give a voice the embedding that these do.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from bnsumd.diarization.features import BANDS, Floats, running_max

WEIGHTS = files(__package__) / "network.npz"
EMBEDDING_SIZE = 48
DILATIONS = (1, 2, 4, 8)  # in steps of two frames
VOICE_LAYER = 1  # a voice is read from a short context, which keeps changes of speaker sharp
LEVEL_REACH = 34  # frames either side over which the loudest one sets the level
DEPTH = 1e-6  # a band with less than this share of that level counts as silence
QUIETEST = 1e-7  # so that near-silence is not raised to the level of speech
CONTEXT = LEVEL_REACH + 2 * sum(DILATIONS)  # frames needed either side of those described


@dataclass(frozen=True, slots=True)
class Description:
    talk: Floats  # per frame: the probability that someone is talking
    music: Floats  # per frame: the probability that music plays, alone or as a bed
    voice: Floats  # per two frames: summed over talk, this is an embedding


@cache
def _weights() -> dict[str, Floats]:
    with WEIGHTS.open("rb") as file:
        return {name: matrix.astype(np.float32) for name, matrix in np.load(file).items()}


@cache
def identity() -> str:
    """A name for the weights, which changes with any of them."""
    return hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:16]


def _linear(name: str, inputs: Floats) -> Floats:
    matrix = _weights()[name]
    outputs: Floats = inputs @ matrix[:-1]
    outputs += matrix[-1]
    return outputs


def _layer(name: str, inputs: Floats) -> Floats:
    outputs = _linear(name, inputs)
    np.maximum(outputs, np.zeros_like(outputs[0]), out=outputs)  # twice as fast as against a scalar
    return outputs


def describe(mel: Floats) -> Description:
    """Describe an even number of frames of mel powers, less CONTEXT frames at either end."""
    level = running_max(mel.sum(1), LEVEL_REACH)
    relative: Floats = mel[LEVEL_REACH:-LEVEL_REACH] / (level[:, None] + QUIETEST)
    state = _layer("first", (np.log(relative + DEPTH) / 3 + 2.5).reshape(-1, 2 * BANDS))
    for number, step in enumerate(DILATIONS):
        around = np.hstack([state[: -2 * step], state[step:-step], state[2 * step :]])
        state = state[step:-step] + _layer(f"context{number}", around)
        if number == VOICE_LAYER:
            spare = sum(DILATIONS[number + 1 :])
            voice = _linear("voice", _layer("wide", state[spare:-spare]))
    sound = np.asarray(0.5 + 0.5 * np.tanh(_linear("sound", state) / 2), np.float32)
    return Description(sound[:, :2].ravel(), sound[:, 2].repeat(2), voice)
