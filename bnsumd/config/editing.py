"""Changes the configuration file and leaves the user's comments and layout as they are."""

import os
import shutil
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT

from bnsumd.config.loading import parse_config, read_text
from bnsumd.config.table import plain_key
from bnsumd.errors import UsageError

NEW_FILE = """\
# bnsumd's configuration. `bnsumd check` tries it.

[digest]
title = "My news"
at = "07:00"    # ready by then; or a list of times
minutes = 15    # the most that an edition lasts
"""


def set_value(path: Path, section: str, key: str, value: object) -> None:
    with _editing(path) as document:
        table = document.setdefault(_as_typed(document, section), tomlkit.table())
        table[_as_typed(table, key)] = value


def add_sources(path: Path, sources: Sequence[Mapping[str, object]]) -> None:
    with _editing(path) as document:
        tables = _source_tables(document)
        for source in sources:
            table = tomlkit.table()
            table.update(source)
            table.trivia.indent = "\n"
            tables.append(table)


def remove_source(path: Path, name: str) -> None:
    with _editing(path) as document:
        tables = _source_tables(document)
        del tables[_index(tables, name)]


def set_paused(path: Path, name: str, paused: bool) -> None:
    with _editing(path) as document:
        tables = _source_tables(document)
        table = tables[_index(tables, name)]
        table[_as_typed(table, "paused")] = paused


def _as_typed(table: MutableMapping[str, Any], key: str) -> str:
    return next((typed for typed in table if plain_key(typed) == key), key)


def _source_tables(document: tomlkit.TOMLDocument) -> AoT:
    tables: AoT = document.setdefault(_as_typed(document, "source"), tomlkit.aot())
    return tables


def _index(tables: AoT, name: str) -> int:
    return [table[_as_typed(table, "name")].strip() for table in tables].index(name)


@contextmanager
def _editing(path: Path) -> Iterator[tomlkit.TOMLDocument]:
    text = read_text(path) if path.exists() else NEW_FILE
    parse_config(text, path)
    document = tomlkit.parse(text)
    yield document
    text = document.as_string()
    parse_config(text, path)
    try:
        _replace(path.resolve(), text)
    except OSError as error:
        raise UsageError(f"cannot write the configuration {path}: {error.strerror}") from None


def _replace(path: Path, text: str) -> None:
    """A new file is for its owner's eyes only, since it may come to hold passwords."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(0o600)
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
        with suppress(PermissionError):
            os.chown(draft, path.stat().st_uid, path.stat().st_gid)
    draft.replace(path)
