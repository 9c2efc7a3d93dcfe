"""Finds and reads the configuration file, and says in one line what is wrong with it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bnsumd.config.tables import SECTIONS, Config, Source
from bnsumd.config.values import Table, plain_key
from bnsumd.errors import UsageError

FILE_NAME = "config.toml"
PLAIN_WORDS = {
    "missing": "is missing",
    "model_type": "must be a table, with a [heading] above its keys",
    "tuple_type": "needs double brackets, as [[source]]",
    "string_type": "must be text in quotes",
    "path_type": "must be a path in quotes",
    "string_too_short": "must not be empty",
    "too_short": "must not be empty",
    "string_pattern_mismatch": "must be one line of plain ASCII",
    **dict.fromkeys(("float_parsing", "float_type"), "must be a number, such as 15 or 2.5"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "must be true or false"),
}


def find_config(path: Path | None = None) -> Path:
    """Where the configuration is or, if there is none yet, where it is to be made."""
    if path is not None:
        return path.expanduser().absolute()
    if Path(FILE_NAME).is_file():
        return Path(FILE_NAME).absolute()
    from platformdirs import user_config_path

    return user_config_path("bnsumd") / FILE_NAME


def load_config(path: Path | None = None) -> Config:
    path = find_config(path)
    return parse_config(read_text(path), path)


def file_stamp(path: Path) -> tuple[int, int, int] | None:
    """`add`, `share` and an editor only change the file, and the daemon notices them by this."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise UsageError(f"there is no configuration at {path}; `bnsumd add URL` makes one") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not in UTF-8; save it again with that encoding") from None
    except OSError as error:
        raise UsageError(f"cannot read the configuration {path}: {error.strerror}") from None


def parse_config(text: str, path: Path) -> Config:
    """Relative paths in `text` are taken from the folder of `path`."""
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}{_syntax_advice(text, str(error))}") from None
    except RecursionError:
        raise UsageError(f"{path}: brackets are nested too deeply") from None
    try:
        return Config.model_validate(tables, context=path.parent)
    except ValidationError as error:
        raise UsageError(f"{path}: {_describe(error.errors()[0], tables)}") from None


def make_source(keys: dict[str, object]) -> Source:
    """Builds a source from a command's arguments."""
    try:
        return Source.model_validate(keys)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(": ".join((*map(str, first["loc"][:1]), _problem(first)))) from None


def problems_with(table: type[Table], keys: dict[str, object]) -> dict[str, str]:
    """What is wrong with each of the keys; under "", with them together."""
    try:
        table.model_validate(keys)
    except ValidationError as error:
        # A title that was to come from the name is not itself at fault.
        own = [each for each in error.errors() if each["type"] != "default_factory_not_called"]
        return {"".join(map(str, each["loc"][:1])): _problem(each) for each in reversed(own)}
    return {}


def _syntax_advice(text: str, complaint: str) -> str:
    """Does not quote the line, which may hold a password."""
    number = re.search(r"line (\d+)", complaint)
    line = text.split("\n")[int(number[1]) - 1].strip(" \t") if number else ""
    if re.search(r"[\u2018-\u201e]", line):
        return '; use straight quotes (") in place of curly ones'
    if "\N{NO-BREAK SPACE}" in line:
        return "; it has a no-break space, as in text copied from a web page: type the line again"
    if "\\" in line:
        return "; put text with backslashes in single quotes"
    if line.lower() == "[source]":
        return "; start each source with [[source]]"
    if line.lower() in ("[digest]", "[[digest]]"):
        return "; where there are several digests, start each with [[digest]], the first one too"
    if "overwrite" in complaint:
        return "; a key is given twice under one heading"
    if re.fullmatch(r"[\w-]+\s*=\s*\d+,\d+\s*(#.*)?", line):
        return "; write decimals with a point"
    if unquoted := re.match(r"([\w-]+)\s*=\s*[^\s\"'\[]", line):
        return f'; put the value of "{unquoted[1]}" in quotes'
    return "; each line is a [heading], a key = value pair or a # comment"


def _problem(error: ErrorDetails) -> str:
    problem = PLAIN_WORDS.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return problem.replace("Input should", "must") + _right_heading(problem)


def _describe(error: ErrorDetails, tables: dict[str, Any]) -> str:
    problem = _problem(error)
    if not error["loc"]:
        return problem
    section, *rest = error["loc"]
    place = f"[{section}]"
    if section in ("source", "sources") and rest:
        place = _label(tables, "source", int(rest.pop(0)))
    elif section in ("digest", "digests") and rest:
        index = int(rest.pop(0))
        place = _label(tables, "digest", index) if isinstance(_listed(tables, "digest"), list) else place
    return f"{place}{f' {rest[0]}' if rest else ''}: {problem}"


def _right_heading(problem: str) -> str:
    """A right key under the wrong heading is the commonest slip, as TOML has no closing bracket."""
    unknown = re.match(r'unknown key "(.*?)";', problem)
    homes = [
        name for name, table in SECTIONS.items() if unknown and plain_key(unknown[1]) in table.known_keys()
    ]
    return f" (as spelt, it belongs under {' or '.join(homes)})" if homes else ""


def _listed(tables: dict[str, Any], noun: str) -> Any:
    return next(value for key, value in tables.items() if plain_key(key) in (noun, f"{noun}s"))


def _label(tables: dict[str, Any], noun: str, index: int) -> str:
    table = _listed(tables, noun)[index]
    keys = table.items() if isinstance(table, dict) else ()
    name = next((value for key, value in keys if plain_key(key) == "name"), None)
    return f'{noun} "{name}"' if name else f"{noun} {index + 1}"
