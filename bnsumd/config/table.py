"""What every table of the configuration has in common."""

from difflib import get_close_matches
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator


def plain_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


class Table(BaseModel):
    """Keys may be in any letter case; an unknown one is refused with the nearest right one."""

    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True, validate_by_name=True)

    # Words that people reach for, which no spelling distance would lead to the right key.
    synonyms: ClassVar[dict[str, str]] = {}

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def advice(cls, key: str) -> str:
        if key in cls.synonyms:
            return f'did you mean "{cls.synonyms[key]}"?'
        if near := get_close_matches(key, cls.known_keys(), n=1):
            return f'did you mean "{near[0]}"?'
        return f"the keys here are {', '.join(cls.known_keys())}"

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        # A field's own name stands for its key too: [[sources]] for [[source]].
        known = {key: key for key in cls.known_keys()} | dict(
            zip(cls.model_fields, cls.known_keys(), strict=True)
        )
        read = {}
        for typed, value in table.items():
            if (key := known.get(plain_key(typed))) is None:
                raise ValueError(f'unknown key "{typed}"; {cls.advice(plain_key(typed))}')
            if key in read:
                raise ValueError(f'"{key}" is given twice, once as "{typed}"; spell it one way')
            read[key] = value
        return read
