"""Changes the configuration file and leaves the user's comments and layout as they are."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Table

from bnsumd.config.loading import parse_config, read_text
from bnsumd.config.table import plain_key
from bnsumd.durable import put_in_place
from bnsumd.errors import UsageError

NEW_FILE = """\
# bnsumd's configuration. `bnsumd check` tries it.

[digest]
title = "My news"
at = "07:00"    # ready by then; or a list of times
minutes = 15    # the most that an edition lasts
"""
# Marks a heading to be cut from the text. Deleting its table would take the comments below it too,
# and those are mostly about what follows.
CUT = "bnsumd: cut this line"


def set_value(path: Path, section: str, key: str, value: object) -> None:
    with _editing(path) as document:
        _set(document.setdefault(_as_typed(document, section), tomlkit.table()), key, value)


def add_sources(path: Path, sources: Sequence[Mapping[str, object]]) -> None:
    with _editing(path) as document:
        tables = _source_tables(document)
        for source in sources:
            table = tomlkit.table() if isinstance(tables, AoT) else tomlkit.inline_table()
            table.update(source)
            above = (tables[-1] if tables else document).as_string()
            if isinstance(tables, AoT) and not above.endswith("\n\n"):
                table.trivia.indent = "\n"
            tables.append(table)


def remove_source(path: Path, name: str) -> None:
    with _editing(path) as document:
        tables = _source_tables(document)
        table = tables[index := _index(tables, name)]
        if isinstance(tables, AoT):
            for key in list(table):
                del table[key]
            table.comment(CUT)
        else:
            del tables[index]


def set_paused(path: Path, name: str, paused: bool) -> None:
    with _editing(path) as document:
        tables = _source_tables(document)
        _set(tables[_index(tables, name)], "paused", paused)


def _set(table: Table, key: str, value: object) -> None:
    """A new key goes right under the last one, above any comments about the next table."""
    key, below = _as_typed(table, key), []
    while (
        key not in table and isinstance(table, Table) and table.value.body and table.value.body[-1][0] is None
    ):
        below.append(table.value.body.pop())
    table[key] = value
    table.value.body.extend(reversed(below))


def _as_typed(table: Mapping[str, Any], *keys: str) -> str:
    return next((typed for typed in table if plain_key(typed) in keys), keys[0])


def _source_tables(document: tomlkit.TOMLDocument) -> AoT | Array:
    tables: AoT | Array = document.setdefault(_as_typed(document, "source", "sources"), tomlkit.aot())
    return tables


def _index(tables: AoT | Array, name: str) -> int:
    return [table[_as_typed(table, "name")].strip() for table in tables].index(name)


@contextmanager
def _editing(path: Path) -> Iterator[tomlkit.TOMLDocument]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _turn(path.parent):
            text = read_text(path) if path.exists() else NEW_FILE
            parse_config(text, path)
            document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")
            yield document
            text = re.sub(rf"(?m)^.*{CUT}\n+", "", document.as_string())
            parse_config(text, path)
            _replace(path.resolve(), text)
    except OSError as error:
        raise UsageError(f"cannot write the configuration {path}: {error.strerror}") from None


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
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
    draft.touch(0o600)
    draft.write_text(text, encoding="utf-8", newline=newline)
    if path.exists():
        shutil.copymode(path, draft)
        with suppress(PermissionError):
            os.chown(draft, path.stat().st_uid, path.stat().st_gid)
    put_in_place(draft, path)
