"""Turns the makers' weights into 8-bit models for CTranslate2.

CTranslate2's own converter needs PyTorch, and holds the whole model twice. Here a matrix is read in blocks,
so little more than the result is ever in memory.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from safetensors import safe_open
from tokenizers import Tokenizer

from bnsumd.models.integrity import digest

BLOCK = 8192  # rows


class _Weights:
    """Copies named tensors into the layers of a specification."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "model.safetensors"
        with safe_open(self._path, "np") as file:
            self._shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118

    def read(self, name: str, rows: slice = slice(None)) -> Any:
        with safe_open(self._path, "np") as file:  # opened anew, or every page that was read stays mapped
            return file.get_slice(name)[rows].astype(np.float32)

    def norm(self, layer: Any, name: str) -> None:
        layer.gamma, layer.beta = self.read(f"{name}.weight"), self.read(f"{name}.bias")

    def matrix(self, layer: Any, *names: str) -> None:
        """Stacks the matrices, and scales each row to fill 8 bits."""
        blocks, scales = [], []
        for name in (f"{name}.weight" for name in names):
            count = self._shapes[name][0]
            for start in range(0, count, BLOCK):
                block = self.read(name, slice(start, min(count, start + BLOCK)))
                scale = 127 / np.maximum(np.abs(block).max(1, keepdims=True), 1e-30)
                blocks.append(np.rint(block * scale).astype(np.int8))
                scales.append(scale.ravel())
        layer.weight, layer.weight_scale = np.concatenate(blocks), np.concatenate(scales)

    def linear(self, layer: Any, *names: str) -> None:
        self.matrix(layer, *names)
        layer.bias = np.concatenate(list(map(self._bias, names)))

    def _bias(self, name: str) -> Any:
        if f"{name}.bias" in self._shapes:
            return self.read(f"{name}.bias")
        return np.zeros(self._shapes[f"{name}.weight"][0], np.float32)  # Whisper's keys have none


def text_encoder(source: Path, folder: Path) -> None:
    """CTranslate2 gives only a network's last layer, so the lower layers become a network of their own."""
    shape, weights = json.loads((source / "config.json").read_text()), _Weights(source)
    if (shape.get("model_type"), shape.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("it is not a BERT model")
    layers = shape["num_hidden_layers"]
    for place, count in ((folder, layers), (folder / "lower", layers // 2 + 1)):
        _save(_bert(shape, weights, count), place)
    shutil.copyfile(source / "sentencepiece.bpe.model", folder / "sentencepiece.bpe.model")
    (folder / "identity.txt").write_text(digest(source / "model.safetensors")[:16])


def _bert(shape: dict[str, Any], weights: _Weights, layers: int) -> Any:
    encoder = specs.TransformerEncoderSpec(
        layers,
        shape["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    weights.matrix(encoder.embeddings[0], "embeddings.word_embeddings")
    # Every token is of the first type, so that embedding can be added to the positions' once and for all.
    encoder.position_encodings.encodings = (
        weights.read("embeddings.position_embeddings.weight")
        + weights.read("embeddings.token_type_embeddings.weight")[0]
    )
    weights.norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for index, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{index}", layer.self_attention
        weights.linear(
            attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        weights.linear(attention.linear[1], f"{name}.attention.output.dense")
        weights.norm(attention.layer_norm, f"{name}.attention.output.LayerNorm")
        weights.linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        weights.linear(layer.ffn.linear_1, f"{name}.output.dense")
        weights.norm(layer.ffn.layer_norm, f"{name}.output.LayerNorm")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = shape["layer_norm_eps"]
    spec.register_vocabulary([""] * shape["vocab_size"])  # it is given numbers, so names would waste memory
    return spec


def whisper(source: Path, folder: Path) -> None:
    shape, decoding = (
        json.loads((source / f"{name}.json").read_text()) for name in ("config", "generation_config")
    )
    weights, halves = _Weights(source), ("encoder", "decoder")
    spec = specs.WhisperSpec(
        *(shape[f"{half}_{what}"] for half in halves for what in ("layers", "attention_heads"))
    )

    def attention(layer: Any, name: str, *groups: str) -> None:
        weights.norm(layer.layer_norm, f"{name}_layer_norm")
        for part, group in zip(layer.linear, [*groups, ["out"]], strict=True):
            weights.linear(part, *(f"{name}.{projection}_proj" for projection in group))

    for half in halves:
        stack = getattr(spec, half)
        stack.position_encodings.encodings = weights.read(f"model.{half}.embed_positions.weight")
        weights.norm(stack.layer_norm, f"model.{half}.layer_norm")
        for index, layer in enumerate(stack.layer):
            name = f"model.{half}.layers.{index}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if half == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            weights.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            weights.linear(layer.ffn.linear_0, f"{name}.fc1")
            weights.linear(layer.ffn.linear_1, f"{name}.fc2")
    for name in ("conv1", "conv2"):  # left as floats, as not every CTranslate2 has an 8-bit convolution
        layer = getattr(spec.encoder, name)
        layer.weight, layer.bias = (
            weights.read(f"model.encoder.{name}.{part}") for part in ("weight", "bias")
        )
    for layer in (spec.decoder.embeddings, spec.decoder.projection):
        weights.matrix(layer, "model.decoder.embed_tokens")
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    # Some tokenizers leave out the timestamps, which are never asked for.
    names = {id: name for name, id in tokenizer.get_vocab().items()}
    spec.register_vocabulary([names.get(id, f"<|{id}|>") for id in range(shape["vocab_size"])])
    spec.config.suppress_ids = decoding["suppress_tokens"]
    spec.config.suppress_ids_begin = decoding["begin_suppress_tokens"]
    spec.config.alignment_heads = decoding["alignment_heads"]
    spec.config.lang_ids = sorted(decoding.get("lang_to_id", {}).values())
    _save(spec, folder)
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")


def _save(spec: Any, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    spec.validate()
    spec.optimize()  # stores a matrix that two layers share only once
    spec.save(str(folder))
