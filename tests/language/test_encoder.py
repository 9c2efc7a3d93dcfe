"""The converted text encoder, against the same network written out plainly."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from bnsumd import models
from bnsumd.errors import BnsumdError
from bnsumd.language.encoder import DEFAULT, MOST_TOKENS, encoder
from tests.rigs.spoken import text_encoder

TEXTS = [
    "Floods have closed the port.",
    "Las inundaciones han cerrado el puerto.",
    "洪水导致港口关闭。",
    "The striker scored twice in the final.",
    "Rain is expected tonight.",
    "",
    "word " * 500,
]
WIDTH, HEADS, LAYERS = 32, 4, 3


def random_weights(seed):
    rng, weights = np.random.default_rng(seed), {}

    def add(name, *shape, mean=0.0):
        weights[f"{name}.weight"] = rng.normal(mean, 0.2, shape).astype(np.float32)
        weights[f"{name}.bias"] = rng.normal(0, 0.2, shape[0]).astype(np.float32)

    for name, rows in (("word", 250_002), ("position", MOST_TOKENS), ("token_type", 2)):
        add(f"embeddings.{name}_embeddings", rows, WIDTH)
    add("embeddings.LayerNorm", WIDTH, mean=1)
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            add(f"{layer}.attention.{part}", WIDTH, WIDTH)
        add(f"{layer}.intermediate.dense", 2 * WIDTH, WIDTH)
        add(f"{layer}.output.dense", WIDTH, 2 * WIDTH)
        add(f"{layer}.attention.output.LayerNorm", WIDTH, mean=1)
        add(f"{layer}.output.LayerNorm", WIDTH, mean=1)
    return weights


def plain_bert(weights, tokens, layers=LAYERS, heads=HEADS):
    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": tokens, "position": range(len(tokens)), "token_type": [0]}
    x = norm(
        sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items()), "embeddings"
    )
    for layer in (f"encoder.layer.{index}" for index in range(layers)):
        query, key, value = (
            dense(x, f"{layer}.attention.self.{part}").reshape(len(x), heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attended = softmax(query @ key.swapaxes(1, 2) / np.sqrt(query.shape[2]), 2) @ value
        attended = dense(attended.swapaxes(0, 1).reshape(x.shape), f"{layer}.attention.output.dense")
        x = norm(x + attended, f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        x = norm(x + dense(inner * (1 + erf(inner / 2**0.5)) / 2, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.fixture
def makers_folder(tmp_path, monkeypatch):
    pieces = models.text_encoder(text_encoder()).require().with_name("sentencepiece.bpe.model")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))

    def make(name, weights, **changes):
        (folder := tmp_path / name).mkdir()
        save_file(weights, folder / "model.safetensors")
        shutil.copy(pieces, folder)
        shape = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "vocab_size": 250_002}
        kind = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
        (folder / "config.json").write_text(json.dumps(shape | kind | changes))
        models.text_encoder(str(folder)).download()
        return str(folder)

    return make


@pytest.mark.parametrize(("middle", "layers"), [(False, LAYERS), (True, 2)])
def test_the_converted_network_computes_what_the_plain_one_does(makers_folder, middle, layers):
    encode = encoder(makers_folder("one", weights := random_weights(1)))
    for text, states in zip(TEXTS, encode.states(TEXTS, middle=middle), strict=True):
        expected = plain_bert(weights, encode.tokens(text), layers)
        assert states.dtype == np.float32 and states.shape == expected.shape
        assert np.linalg.norm(states - expected) < 0.04 * np.linalg.norm(expected)


def test_weights_have_one_name_wherever_they_lie_and_others_have_another(makers_folder, tmp_path):
    folders = [makers_folder(name, random_weights(seed)) for name, seed in (("a", 1), ("b", 1), ("c", 2))]
    converted = shutil.copytree(models.text_encoder(folders[0]).require().parent, tmp_path / "copy")
    first, same, other = (encoder(folder).name for folder in folders)
    assert first == same == encoder(str(converted)).name != other
    assert "is not the one that bnsumd was fitted for" in models.encoder_notice(folders[0])


def test_another_kind_of_model_is_refused_and_leaves_nothing(makers_folder, tmp_path):
    with pytest.raises(BnsumdError, match=r"cannot convert .* not a BERT model"):
        makers_folder("other", random_weights(1), model_type="mpnet")
    assert encoder(str(tmp_path / "other")) is encoder("someone/absent") is encoder(None) is None
    assert not [path for path in (tmp_path / "cache/bnsumd").iterdir() if path.is_dir()]


def test_the_default_model_gives_translations_one_meaning():
    vectors = encoder(text_encoder())(TEXTS)
    assert encoder(DEFAULT).name == models.ENCODER_IDENTITY and vectors.shape == (len(TEXTS), 384)
    assert models.encoder_notice(str(models.text_encoder(DEFAULT).require().parent)) is None
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert min(vectors[1:3] @ vectors[0]) > 0.8 and max(vectors[3:] @ vectors[0]) < 0.5


def test_a_text_does_not_depend_on_its_neighbours():
    encode, texts = encoder(text_encoder()), [*TEXTS, *(f"It is {hour} o'clock." for hour in range(12))]
    for text, states in zip(texts, encode.states(texts), strict=True):
        assert np.array_equal(states, encode.states([text])[0])
