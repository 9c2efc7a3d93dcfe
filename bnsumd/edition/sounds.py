"""The edition's own sounds: its chimes, and the announcer's voice, which is Piper's."""

import json
import re
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import soundfile

from bnsumd.audio.loudness import polished
from bnsumd.audio.mono import Samples
from bnsumd.edition.values import Chime
from bnsumd.errors import BnsumdError
from bnsumd.span import RATE, Span, samples
from bnsumd.store.durable import put_in_place
from bnsumd.text import base_language, line

if TYPE_CHECKING:
    from piper import PiperVoice

# The peak, and each note's hertz, start and decay in seconds. Any softer, and a road would drown them.
CHIMES = {
    "story": (0.18, [(587.3, 0.0, 0.08)]),
    "section": (0.16, [(659.3, 0.0, 0.13), (880.0, 0.16, 0.13)]),
    "end": (0.14, [(880.0, 0.0, 0.11), (659.3, 0.14, 0.11), (440.0, 0.28, 0.11)]),
}
PAUSE = samples(0.25)  # after an announcement
MARGIN = 0.05  # seconds of silence around an announcement, so that a fade does not blunt its first sound
MOST_CACHED = 300  # announcements
INITIALS = re.compile(r"\b[A-Z]{3,4}\b")


@cache
def chime_audio(chime: Chime, rate: int) -> Samples:
    """Soft bell notes that have died away within its length."""
    peak, notes = CHIMES[chime.kind]
    time = np.arange(chime.length * rate // RATE) / rate
    audio = np.zeros(len(time))
    for pitch, start, decay in notes:
        age = np.maximum(time - start, 0)
        tone = np.sin(2 * np.pi * pitch * age) + 0.15 * np.sin(4 * np.pi * pitch * age)
        audio += tone * np.minimum(age / 0.012, 1) * np.exp(-age / decay)
    audio *= np.minimum(3 * time[::-1] / time[-1], 1)
    return np.asarray(audio * peak / np.abs(audio).max(), np.float32)


def spelt_out(text: str, language: str | None) -> str:
    """Puts full stops into initials such as NPR, so the voice spells them.

    Words in capitals stay as they are.
    """

    def letters(initials: re.Match[str]) -> str:
        from bnsumd.language.vocabulary import frequencies  # slow to load, and few names need it

        is_word = any(initials[0].casefold() in frequencies(each) for each in (language, "en"))
        return initials[0] if is_word else ".".join(initials[0])

    return INITIALS.sub(letters, text)


class VoiceError(BnsumdError):
    """An edition can still be made without announcements."""


class Synthesizer:
    """Speaks each text once, and keeps it in the folder `cache`."""

    def __init__(self, weights: Path, cache: Path) -> None:
        self._weights, self._cache = weights, cache

    def locale(self, wanted: str) -> str:
        """Babel's name for the voice's language, in the `wanted` region if that is the same language."""
        from babel import Locale, UnknownLocaleError

        try:
            own = self._settings.get("language", {}).get("code") or self._settings["espeak"]["voice"]
        except Exception as error:
            raise self._failure(error) from error
        regional = [wanted] if "-" in wanted and base_language(wanted) == base_language(own) else []
        for tag in (*regional, own, base_language(own)):
            with suppress(ValueError, UnknownLocaleError):
                return str(Locale.parse(str(tag).replace("-", "_")))
        raise self._failure(LookupError(f"its language, {own}, is unknown"))

    def length(self, text: str) -> int:
        """With the pause after it."""
        path = self._path(text)
        try:
            info = soundfile.info(path)
        except soundfile.LibsndfileError:
            self._speak(text, path)
            info = soundfile.info(path)
        path.touch()
        return int(info.frames * RATE // info.samplerate) + PAUSE

    def audio(self, text: str, rate: int) -> Samples:
        """Levelled as the clips are."""
        spoken = Span(0, self.length(text) - PAUSE)
        try:
            return np.concatenate(list(polished(self._path(text), [spoken], rate, PAUSE)))
        except BnsumdError as error:
            self._path(text).unlink()
            raise self._failure(error) from error

    @cached_property
    def _settings(self) -> Any:
        return json.loads(Path(f"{self._weights}.json").read_bytes())

    @cached_property
    def _piper(self) -> "PiperVoice":
        import onnxruntime
        from piper import PiperConfig, PiperVoice

        # `PiperVoice.load` optimises the graph, which costs more than a day's sentences and makes them no
        # faster. It also starts a thread for each core, and those mostly spin.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(self._weights, options, ["CPUExecutionProvider"])
        return PiperVoice(session, PiperConfig.from_dict(self._settings))

    def _spelt(self, text: str) -> str:
        return spelt_out(text, base_language(self.locale("")))

    def _path(self, text: str) -> Path:
        key = f"{self._weights}\n{self._weights.stat().st_mtime_ns}\n{self._spelt(text)}"
        return self._cache / f"{sha256(key.encode()).hexdigest()[:24]}.flac"

    def _speak(self, text: str, path: Path) -> None:
        try:
            sentences = [chunk.audio_float_array for chunk in self._piper.synthesize(self._spelt(text))]
            rate = self._piper.config.sample_rate
            audio = np.concatenate([np.pad(each, round(MARGIN * rate)) for each in sentences])
        except Exception as error:  # onnxruntime's errors share no base class
            raise self._failure(error) from error
        self._cache.mkdir(exist_ok=True)
        for unused in sorted(self._cache.iterdir(), key=lambda file: -file.stat().st_mtime)[MOST_CACHED:]:
            unused.unlink()
        encoded, draft = BytesIO(), self._cache / "draft"
        soundfile.write(encoded, audio, rate, format="FLAC")  # libsndfile would hide that a disk is full
        draft.write_bytes(encoded.getvalue())
        put_in_place(draft, path)

    def _failure(self, error: Exception) -> VoiceError:
        return VoiceError(f"the voice {self._weights.stem} cannot be used: {line(str(error), 120)}")
