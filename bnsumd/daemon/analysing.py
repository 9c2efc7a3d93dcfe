"""The worker's job of listening to one stored recording."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from bnsumd.analyse import analyse
from bnsumd.audio.decode import blocks
from bnsumd.config import Config, Source
from bnsumd.daemon.transcribing import wants_words
from bnsumd.listening.memory import remember
from bnsumd.listening.repeats.fingerprint import Fingerprinter
from bnsumd.selection.apply import apply_method
from bnsumd.sources.filters import wrong_length
from bnsumd.span import RATE
from bnsumd.store import codec, fingerprints, memory, recordings, stories
from bnsumd.store.database import transaction
from bnsumd.store.home import Home
from bnsumd.store.recordings import Recording
from bnsumd.store.sources import LIVE_KINDS
from bnsumd.text.transcript import Transcript

T = TypeVar("T")


def analyse_stored(
    config: Config, source: Source, recording: Recording, progress: Callable[[], None]
) -> int | None:
    """Commits all at once, so a crash leaves the recording as it was.

    Gives the number of stories, or None if a correction or a newer file has overtaken the work.
    """
    home = Home(config.storage.dir)
    path = home.root / (recording.path or "")
    is_live = source.kind in LIVE_KINDS
    with home.open() as db:
        known = memory.load(db, recording.source_id)
        fingerprinter = Fingerprinter()
        hearing, analysis = analyse(
            fingerprinter.tap(_reporting(blocks(path), progress)),
            method=source.method,
            anchors=source.anchors,
            memory=known,
            live=is_live,
        )
        if reason := wrong_length(source, analysis.length / RATE):
            recordings.advance(db, recording.id, "skipped", error=reason)
            return 0
        # That method needs words, which come later if at all.
        method = "anchor" if source.method == "mead" else source.method
        analysis, transcript = apply_method(path, hearing, analysis, method, weights=source.weights)
        fingerprint = fingerprinter.finish()
        repeats = fingerprints.find(db, recording.id, fingerprint)
        with transaction(db):
            if recordings.get(db, recording.id) != recording or memory.load(db, recording.source_id) != known:
                return None
            if analysis.is_news and (is_live or not recording.length):  # an episode teaches only once
                memory.save(db, recording.source_id, remember(known, analysis, time.time()))
            fingerprints.record(db, recording.id, fingerprint, repeats)
            stories.save_analysis(
                db, recording.id, analysis, codec.dump(Transcript, transcript) if transcript else None
            )
            wanted = wants_words(config, source)
            recordings.advance(db, recording.id, "analysed", words="wanted" if wanted else None)
    return len(analysis.stories)


def _reporting(items: Iterable[T], progress: Callable[[], None]) -> Iterator[T]:
    for item in items:
        progress()
        yield item
