"""Which sources each digest takes."""

from collections.abc import Sequence
from pathlib import Path

from bnsumd.config import Config, Digest, Source
from bnsumd.config.editor import Editor, editing
from bnsumd.config.tables import folded


def follow(path: Path, digest: str | None, name: str, wanted: bool) -> None:
    """Has that digest take one source, or stop taking it. Its other choices stay."""
    with editing(path) as file:
        set_followed(file, file.config.digest_named(digest), [file.config.source(name).name], wanted)


def choose_sources(
    path: Path, digest: str | None, names: Sequence[str] | None, *, and_new: bool = False
) -> None:
    """None means all. With None or `and_new`, the digest also takes the sources that are added later."""
    with editing(path) as file:
        file.set_digest(file.config.digest_named(digest), choice_keys(file.config, names, and_new))


def choice_keys(config: Config, names: Sequence[str] | None, and_new: bool) -> dict[str, list[str] | None]:
    if names is None:
        return {"sources": None, "without": None}
    chosen = list(dict.fromkeys(config.source(name).name for name in names))
    if and_new:
        rest = [source.name for source in config.sources if source.name not in chosen]
        return {"sources": None, "without": rest or None}
    return {"sources": chosen, "without": None}


def set_followed(file: Editor, digest: Digest, names: Sequence[str], wanted: bool) -> None:
    others = [each for each in _listed(digest) if folded(each) not in map(folded, names)]
    must_be_listed = wanted != (digest.sources is None)
    _set_listed(file, digest, [*others, *names] if must_be_listed else others)


def rename_source(file: Editor, source: Source, name: str | None) -> None:
    """Renames it in the digests that list it. None takes it out."""
    for digest in file.config.digests:
        listed = _listed(digest)
        renamed = [name if folded(each) == folded(source.name) else each for each in listed]
        _set_listed(file, digest, list(filter(None, renamed)))


def _listed(digest: Digest) -> list[str]:
    """The sources that it takes or, if it takes all others, those that it does not."""
    return list(digest.without if digest.sources is None else digest.sources)


def _set_listed(file: Editor, digest: Digest, names: list[str]) -> None:
    if names != _listed(digest):
        file.set_digest(digest, {"without": names or None} if digest.sources is None else {"sources": names})
