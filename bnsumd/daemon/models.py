"""Downloads the models that the configuration needs, in the background."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from bnsumd import log, models
from bnsumd.config import Config
from bnsumd.config.secrets import redact
from bnsumd.daemon.context import Context
from bnsumd.daemon.worker import JobFailed, Worker
from bnsumd.edition.phrases import voice_for
from bnsumd.errors import UsageError
from bnsumd.extras import has_extra
from bnsumd.models import Model
from bnsumd.store import recordings, settings
from bnsumd.store.database import Database, transaction
from bnsumd.store.sources import LIVE_KINDS
from bnsumd.text import base_language

RETRY_SECONDS = (30, 120, 600, 3600)
LOGGED_SHARE = 0.1


def speech_models(config: Config) -> list[Model]:
    """The models for the sources' stated languages.

    A wrong name gives none, and is reported when a transcription is tried.
    """
    sources = [each for each in config.sources if config.transcribes(each) or each.method == "mead"]
    languages = dict.fromkeys(base_language(each.language) for each in sources if has_extra("asr"))
    with suppress(UsageError):
        return list(dict.fromkeys(models.whisper(config.transcription.model, each) for each in languages))
    return []


def awaited_speech_model(config: Config) -> Model | None:
    """The speech model that transcription waits for. It is None once there is any to work with."""
    needed = speech_models(config)
    return needed[0] if needed and not models.whisper_at_hand(config.transcription.model).find() else None


def meaning_model(config: Config) -> Model | None:
    """Feeds and folders may bring their own transcripts, even with Whisper turned off."""
    name = config.transcription.meaning_model
    may_have_words = speech_models(config) or any(each.kind not in LIVE_KINDS for each in config.sources)
    if not (name and may_have_words and has_extra("asr")):
        return None
    model = models.text_encoder(name)
    return None if models.encoder_notice(model.name) else model


def meaning_notice(config: Config) -> str | None:
    name = config.transcription.meaning_model
    return models.encoder_notice(name) if name and has_extra("asr") else None


def wanted(config: Config) -> list[Model]:
    """The speech models last, so that their first transcripts are given their meanings."""
    voices = dict.fromkeys(map(voice_for, config.digests))
    return list(filter(None, (*voices, meaning_model(config), *speech_models(config))))


def note_makeshift(db: Database, recording_id: int) -> None:
    """Notes that a smaller model stood in for this recording, so that it can be transcribed again."""
    settings.set_lines(db, settings.MAKESHIFTS, [str(id) for id in (*_waiting_makeshifts(db), recording_id)])


def _waiting_makeshifts(db: Database) -> list[int]:
    noted = (recordings.get(db, int(id)) for id in settings.lines(db, settings.MAKESHIFTS))
    return [each.id for each in noted if each and each.settled < each.length]


def _for_makeshifts(config: Config, db: Database) -> list[Model]:
    """The larger size, if recordings wait for it. Once it is here, they are transcribed again."""
    if config.transcription.model != models.AUTO or not settings.lines(db, settings.MAKESHIFTS):
        return []
    if not (larger := models.whisper(models.LARGER_SIZE)).find():
        return [larger]
    with transaction(db):
        for id in _waiting_makeshifts(db):
            recordings.update(db, id, words="wanted")
        settings.set_lines(db, settings.MAKESHIFTS, [])
    return []


@dataclass(frozen=True, slots=True)
class _Failure:
    cause: str
    count: int
    retry_at: float


class Downloads:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._failures: dict[Model, _Failure] = {}
        self.worker = Worker(niceness=10, patience=120)  # `Model.download` itself gives up on a stalled hub
        self.is_idle = False
        self._notice: str | None = None

    def step(self) -> bool:
        config = self._context.config
        with self._context.home.open() as db:
            missing = [model for model in (*wanted(config), *_for_makeshifts(config, db)) if not model.find()]
        self._tell_status(config, missing)
        due = [m for m in missing if m not in self._failures or self._failures[m].retry_at < time.monotonic()]
        self.is_idle = not due or not self._context.sources
        if self.is_idle:
            self.worker.rest()
        else:
            self._download(due[0])
        return not self.is_idle

    def _download(self, model: Model) -> None:
        log.info("downloading a model", model=str(model))
        try:
            self.worker.call(f"{__name__}:download", model)
        except JobFailed as error:
            count = self._failures[model].count if model in self._failures else 0
            delay = RETRY_SECONDS[min(count, len(RETRY_SECONDS) - 1)]
            self._failures[model] = _Failure(redact(str(error)), count + 1, time.monotonic() + delay)
            log.warning("a model could not be downloaded", cause=error, next_try_in=delay)
        else:
            self._failures.pop(model, None)
            log.info("downloaded a model", model=str(model))

    def _tell_status(self, config: Config, missing: list[Model]) -> None:
        def why(model: Model | None) -> list[str]:
            if model is None or model not in missing:
                return []
            failure = self._failures.get(model)
            return [
                f"{failure.cause}. The daemon keeps trying" if failure else f"{model} is still to download"
            ]

        told, self._notice = self._notice, meaning_notice(config)
        if self._notice not in (None, told):
            log.warning(self._notice)
        with self._context.home.open() as db:
            settings.set_lines(db, settings.BY_EAR, why(awaited_speech_model(config)))
            for digest in config.digests:
                if digest.announce:
                    voice = voice_for(digest)
                    unvoiced = [] if voice else [f"there is no voice for {digest.voice or digest.language}"]
                    settings.set_lines(db, settings.no_voice(digest), why(voice) or unvoiced)


def download(model: Model, progress: Callable[[int | None], None]) -> None:
    """Runs in the worker. It reports the subject 1 once bytes arrive, to show that the hub answers."""
    logged = 0.0

    def report(share: float) -> None:
        nonlocal logged
        progress(1 if share else None)
        logged = min(logged, share)  # each of its files starts from nothing
        if logged + LOGGED_SHARE <= share < 1:
            logged = share
            log.info("downloading a model", model=str(model), percent=round(100 * share))

    model.download(report)
