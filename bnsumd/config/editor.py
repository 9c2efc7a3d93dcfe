"""Changes the configuration file and leaves the user's comments and layout as they are.

The text is cut into one piece for each heading, and only the piece that changes is written anew. In a
whole document tomlkit counts a comment above a heading to the table before it, and regroups scattered tables.
"""

import errno
import fcntl
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from typing import Any

import tomlkit

from bnsumd.config.reader import parse_config, read_text
from bnsumd.config.tables import Digest
from bnsumd.config.values import as_list, plain_key
from bnsumd.errors import UsageError
from bnsumd.store.durable import put_in_place

NEW_FILE = """\
# bnsumd's configuration. `bnsumd check` tries it.

[digest]
title = "My news"
at = "07:00"    # ready by then; or a list of times
minutes = 15    # the most that an edition lasts
"""
MENDS = {
    errno.EROFS: "; under systemd, add ReadWritePaths={} to the unit, and in a container mount it writable",
    errno.EACCES: "; bnsumd's user must be able to write in {}",
}
SOURCE, DIGEST = ("source", "sources"), ("digest", "digests")


@dataclass(slots=True)
class Block:
    above: str  # the comment lines that touch its heading
    table: str  # from its heading to its last key
    below: str  # the comment lines that touch its last key
    gap: str  # blank lines and free-standing comments, which stay where they are

    def __str__(self) -> str:
        return self.above + self.table + self.below + self.gap

    def key(self, *keys: str) -> str:
        return _as_typed(tomllib.loads(self.table), *keys)


class Editor:
    """The file's text while it is changed. `config` is what it said before."""

    def __init__(self, text: str, path: Path) -> None:
        self.config = parse_config(text, path)
        self._pieces = _pieces(text if text.endswith("\n") else f"{text}\n")

    def __str__(self) -> str:
        return "".join(map(str, self._pieces))

    def set(self, section: str, values: Mapping[str, object]) -> None:
        """A value of None removes its key."""
        for piece in self._pieces:
            if typed := piece.key(section):
                with _document(piece) as document:
                    _update(document[typed], values)
                return
        if values := {key: value for key, value in values.items() if value is not None}:
            self._append(tomlkit.dumps({section: values}))

    def set_digest(self, digest: Digest, values: Mapping[str, object]) -> None:
        if not (places := self._places(DIGEST)):
            self.set(DIGEST[0], values)
            return
        piece, key, index = places[self.config.digests.index(digest)]
        with _document(piece) as document:
            _update(as_list(document[key])[index], values)

    def add_digest(self, values: Mapping[str, object]) -> None:
        """A lone [digest] becomes the first of a list."""
        if not (places := self._places(DIGEST)):
            self._append("[[digest]]\n")
        else:
            piece, key, _ = places[0]
            if isinstance(lone := tomllib.loads(piece.table)[key], dict) and piece is self._pieces[0]:
                with _document(piece) as document:
                    del document[key]
                self._add(DIGEST, lone)
            elif isinstance(lone, dict):
                piece.table = re.sub(r"\[.*?\]", r"[\g<0>]", piece.table, count=1)
        self._add(DIGEST, values)

    def remove_digest(self, digest: Digest) -> None:
        self._remove(*self._places(DIGEST)[self.config.digests.index(digest)])

    def add_source(self, values: Mapping[str, object]) -> None:
        self._add(SOURCE, values)

    def _add(self, keys: tuple[str, str], values: Mapping[str, object]) -> None:
        if key := self._pieces[0].key(*keys):
            with _document(self._pieces[0]) as document:
                (table := tomlkit.inline_table()).update(values)
                document[key].append(table)
        else:
            key = next(filter(None, (piece.key(*keys) for piece in self._pieces)), keys[0])
            self._append(tomlkit.dumps({key: [values]}))

    def set_source(self, name: str, values: Mapping[str, object]) -> None:
        piece, key, index = self._find(name)
        with _document(piece) as document:
            _update(document[key][index], values)

    def remove_source(self, name: str) -> None:
        self._remove(*self._find(name))

    def _remove(self, piece: Block, key: str, index: int) -> None:
        """Comments on lines of their own stay: they may be about the neighbours too."""
        if piece is self._pieces[0]:
            with _document(piece) as document:
                del document[key][index]
            return
        piece.table = "".join(re.findall(r"(?m)^[ \t]*#.*\n", piece.table))
        if not piece.above + piece.table + piece.below:
            piece.gap = piece.gap.lstrip("\n")

    def move_source(self, name: str, position: int) -> None:
        """Moves a source, with its comments, to `position` among the sources, counted from 0."""
        piece, key, index = self._find(name)
        if piece is self._pieces[0]:
            with _document(piece) as document:
                document[key].insert(position, document[key].pop(index))
            return
        places = [each for each in self._pieces if each.key(*SOURCE)]
        texts = [(each.above, each.table, each.below) for each in places]
        texts.insert(position, texts.pop(places.index(piece)))
        for place, text in zip(places, texts, strict=True):
            place.above, place.table, place.below = text

    def _find(self, name: str) -> tuple[Block, str, int]:
        return self._places(SOURCE)[self.config.sources.index(self.config.source(name))]

    def _places(self, keys: tuple[str, str]) -> list[tuple[Block, str, int]]:
        """Where each table of a list is: its piece, the key as it was typed, and its index there."""
        return [
            (piece, key, index)
            for piece in self._pieces
            if (key := piece.key(*keys))
            for index in range(len(as_list(tomllib.loads(piece.table)[key])))
        ]

    def _append(self, table: str) -> None:
        if not str(self._pieces[-1]).endswith("\n\n"):
            self._pieces[-1].gap += "\n"
        self._pieces.append(Block("", table, "", ""))


@contextmanager
def editing(path: Path) -> Iterator[Editor]:
    """Makes the file if there is none. It is replaced at the end, and only by a valid configuration."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(path.resolve().parent):
            editor = Editor(read_text(path) if path.exists() else NEW_FILE, path)
            before = str(editor)
            yield editor
            if (text := str(editor)) == before:
                return
            try:
                parse_config(text, path)
            except UsageError as error:  # the fault is in the change, not in the file
                raise UsageError(str(error).removeprefix(f"{path}: ")) from None
            _replace(path.resolve(), text)
    except OSError as error:
        mend = MENDS.get(error.errno or 0, "").format(path.resolve().parent)
        raise UsageError(f"cannot write the configuration {path}: {error.strerror}{mend}") from None


def _pieces(text: str) -> list[Block]:
    """The first is what stands before any heading."""
    starts = [0]
    for heading in re.finditer(r"(?m)^[ \t]*\[", text):
        if _parses(text[starts[-1] : heading.start()]):  # else within a list or a string of several lines
            starts.append(heading.start())
    pieces, above = [], ""
    for start, end in pairwise([*starts, len(text)]):
        lines = re.findall(r".*\n", text[start:end])
        table = _cut(lines, lambda line: line.strip()[:1] in ("", "#"))
        while not _parses("".join(lines[:table])):  # the last lines of a string look like comments
            table += 1
        rest = lines[table:]
        gap = _cut(rest, str.strip) if end < len(text) else len(rest)
        below = len(list(takewhile(str.strip, rest[:gap])))
        pieces.append(Block(above, *map("".join, (lines[:table], rest[:below], rest[below:gap]))))
        above = "".join(rest[gap:])
    return pieces


def _cut(lines: list[str], trailing: Callable[[str], object]) -> int:
    return len(list(dropwhile(trailing, reversed(lines))))


def _parses(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


@contextmanager
def _document(piece: Block) -> Iterator[Any]:
    document = tomlkit.parse(piece.table)
    yield document
    piece.table = document.as_string().rstrip("\n") + "\n"


def _update(table: Any, values: Mapping[str, object]) -> None:
    for key, value in values.items():
        typed = _as_typed(table, key)
        if value is not None:
            table[typed or key] = value
        elif typed:
            del table[typed]


def _as_typed(table: Mapping[str, Any], *keys: str) -> str:
    return next((typed for typed in table if plain_key(typed) in keys), "")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Commands that run at once must not undo each other's edits."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _replace(path: Path, text: str) -> None:
    """A new file is for its owner's eyes only, since it may come to hold passwords."""
    newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(0o600)
        draft.write_text(text, encoding="utf-8", newline=newline)
        if path.exists():
            shutil.copymode(path, draft)
            with suppress(PermissionError):
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
        put_in_place(draft, path)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(draft, path)  # a file mounted by itself into a container cannot be replaced
    finally:
        draft.unlink(missing_ok=True)
