"""Which files a model's name stands for, and where they come from.

Only `Model.download` uses the network. Looking for a model is light enough for the daemon's parent process.
"""

# ruff: noqa: PTH111, PTH112, PTH113
import re
from dataclasses import replace
from os.path import expanduser, isdir, isfile  # unlike pathlib, these take any name without raising
from pathlib import Path

from bnsumd import log
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.models.model import Model, Recipe

__all__ = ["Model"]

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENCODER_IDENTITY = "eaa086f0ffee582a"  # of its weights, for which all of our own are fitted
FORMER_ENCODER = "Xenova/all-MiniLM-L6-v2"  # configurations that spell out this old default get the new one

AUTO, USUAL_SIZE, LARGER_SIZE = "auto", "base", "small"
# In Whisper's paper, `base` gets under a tenth of the words wrong only in these, and `small` about halves
# its errors in the other widely spoken languages. `medium` is beyond a small machine.
EASY_LANGUAGES = ("en", "es")
# For each size: its makers' name for it, and the converted copy that faster-whisper downloads.
WHISPER_SIZES = {
    **{
        size: (size, f"Systran/faster-whisper-{size}")
        for stem in ("tiny", "base", "small", "medium")
        for size in (stem, f"{stem}.en")
    },
    "large-v1": ("large", "Systran/faster-whisper-large-v1"),
    "large-v2": ("large-v2", "Systran/faster-whisper-large-v2"),
    **dict.fromkeys(("large", "large-v3"), ("large-v3", "Systran/faster-whisper-large-v3")),
    **dict.fromkeys(
        ("turbo", "large-v3-turbo"), ("large-v3-turbo", "mobiuslabsgmbh/faster-whisper-large-v3-turbo")
    ),
}
DISTILLED = {
    **{
        f"distil-{size}": f"Systran/faster-distil-whisper-{size}"
        for size in ("small.en", "medium.en", "large-v2", "large-v3")
    },
    "distil-large-v3.5": "distil-whisper/distil-large-v3.5-ct2",
}
HUB_NAME = re.compile(r"(?!.*(--|\.\.))\w[\w.-]{0,95}\b/\w[\w.-]{0,95}\b", re.ASCII)
VOICE_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")


def whisper_size(name: str, language: str | None) -> str:
    """What `name` means for a language. An unknown one is detected with the usual size."""
    if name != AUTO:
        return name
    return USUAL_SIZE if not language or language in EASY_LANGUAGES else LARGER_SIZE


def whisper(name: str, language: str | None = None) -> Model:
    """`name` is "auto", a size, OpenAI's or a CTranslate2 model's name on the hub, or a folder of either."""
    name = whisper_size(name, language)
    files = ("model.bin", "vocabulary.txt|vocabulary.json", "tokenizer.json", "config.json")
    recipe = Recipe(
        "whisper", ("model.safetensors", "tokenizer.json", "generation_config.json", "config.json")
    )
    home = Path(name) if isfile(f"{name}/model.bin") else _home(DISTILLED.get(name, name))
    if name in WHISPER_SIZES and not isfile(f"{name}/model.bin"):
        original, ready_made = WHISPER_SIZES[name]
        home, recipe = f"openai/whisper-{original}", replace(recipe, ready_made=ready_made)
    is_ready_made = isinstance(home, str) and not home.startswith("openai/")
    model = Model("speech model", name, home, files, None if is_ready_made else recipe)
    if not (model.is_obtainable or model.find()):
        raise UsageError(
            f"'{name}' is not a speech model, or is damaged: give a size (tiny, base, small), a hub name, "
            "or a folder with OpenAI's files or faster-whisper's, tokenizer.json among them"
        )
    return model


def whisper_at_hand(name: str, language: str | None = None, *, download: bool = False) -> Model:
    """Like `whisper`. But while the size that "auto" means is missing, the other one stands in for it."""
    due = whisper(name, language)
    sizes = [due, *map(whisper, (USUAL_SIZE, LARGER_SIZE) if name == AUTO else ())]
    try:
        if download:
            due.download()
    except BnsumdError as error:
        if not any(size.find() for size in sizes):
            raise
        log.warning(f"{error}. Another size stands in for it")
    return next((size for size in sizes if size.find()), due)


def text_encoder(name: str) -> Model:
    """`name` is the hub's name of a BERT with XLM-R's vocabulary, or a folder with its files."""
    name = DEFAULT_ENCODER if name == FORMER_ENCODER else name
    recipe = Recipe("text_encoder", ("model.safetensors", "sentencepiece.bpe.model", "config.json"))
    network = ("model.bin", "vocabulary.json", "config.json")
    files = (*network, *(f"lower/{file}" for file in network), "sentencepiece.bpe.model", "identity.txt")
    return Model("meaning model", name, _home(name), files, recipe)


def encoder_notice(name: str) -> str | None:
    """What to tell a user whose `meaning_model` is not used as it is written."""
    if name == FORMER_ENCODER:
        return f"meaning_model names {name}, which {DEFAULT_ENCODER} has replaced; remove the key"
    model = text_encoder(name)
    if weights := model.find():
        suits = weights.with_name("identity.txt").read_text() == ENCODER_IDENTITY
    else:
        suits = model.is_obtainable if isinstance(model.home, Path) else name == DEFAULT_ENCODER
    if suits:
        return None
    return (
        f"{model} is not the one that bnsumd was fitted for, so stories are found without it; "
        f"remove meaning_model, or name a folder with the files of {DEFAULT_ENCODER}"
    )


def voice(name: str) -> Model | None:
    """`name` is a Piper voice (en_GB-cori-high) or the path of its .onnx file.

    None if it is neither. The voice's settings lie beside its weights, with .json added.
    """
    if name.endswith(".onnx"):
        path = Path(expanduser(name))
        return Model("voice", name, path.parent, (path.name, f"{path.name}.json"))
    named = VOICE_NAME.fullmatch(name)
    if not named:
        return None
    locale, language, speaker, quality = named.groups()
    file = f"{language}/{locale}/{speaker}/{quality}/{named[0]}.onnx"
    return Model("voice", named[0], "rhasspy/piper-voices", (file, f"{file}.json"))


def _home(name: str) -> str | Path:
    folder = Path(expanduser(name))
    return name if HUB_NAME.fullmatch(name) and not isdir(folder) else folder
