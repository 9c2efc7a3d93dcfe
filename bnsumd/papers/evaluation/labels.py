"""Reference labels, as RTTM, Audacity's or JSON: which files belong to a recording, and what they say."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from bnsumd.errors import BnsumdError, UsageError
from bnsumd.sources.folder import is_recording
from bnsumd.span import Span, samples
from bnsumd.stories.export import DROP, KEEP
from bnsumd.transcripts.transcribe import is_timed_json

MOST_BYTES = 20_000_000
LATEST = 1e6  # seconds
TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,7}(?:[.,]\d*)?(?:e[-+]?\d\d?)?|[.,]\d+)", re.ASCII | re.IGNORECASE
)
SUMMARY = re.compile(rf"({KEEP}|summary|clip)\b|$", re.IGNORECASE)
# Whole words, since "Drop in prices" and "Hostages freed" name stories.
DROPPED = re.compile(rf"{DROP}\s*([-:,(]|\d*$)", re.IGNORECASE)
ANCHOR = re.compile(r"(anchor|host|presenter|newsreader)(?![a-z])", re.IGNORECASE)
SPEAKER = re.compile(rf"{ANCHOR.pattern}|(voice|speaker|spk|reporter|guest|s)[-_ ]?(\d+|\w?)$", re.IGNORECASE)
RTTM_RECORD = re.compile(r"[A-Z/_-]+", re.IGNORECASE)  # SPKR-INFO, NON-SPEECH and the like are passed over

Label = tuple[Span, str]


@dataclass(frozen=True, slots=True)
class Reference:
    """One person's labels for one recording."""

    turns: tuple[Label, ...] = ()
    summary: tuple[Span, ...] = ()
    dropped: tuple[Span, ...] = ()
    text: str = ""  # a summary in words of their own

    @property
    def is_marked(self) -> bool:
        return bool(self.summary or self.dropped)


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    start: float = Field(ge=0, le=LATEST)
    end: float = Field(ge=0, le=LATEST, validation_alias=AliasChoices("lead_end", "end"))
    speaker: str | None = None
    anchor: bool | None = None
    role: str | None = None

    @property
    def name(self) -> str:
        name = (self.speaker or "").strip()
        return f"anchor {name}" if (self.anchor or self.role == "anchor") and not ANCHOR.match(name) else name


class _Document(BaseModel):
    turns: list[_Row] = []
    summary: list[_Row] = Field([], validation_alias=AliasChoices("summary", "clips", "spans", "stories"))
    text: str | None = None


def read_reference(path: Path, length: int) -> Reference:
    """`length` is the recording's, in samples. The form is judged by content."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MOST_BYTES + 1)
    try:
        if len(text) > MOST_BYTES:
            raise ValueError(f"label files may be {MOST_BYTES // 10**6} MB at most")
        return parse_reference(text, length, path.stem)
    except ValueError as error:
        raise BnsumdError(f"{path}: {error}") from error


def parse_reference(text: str, length: int, name: str = "") -> Reference:
    if "\0" in text:
        raise ValueError("it is not UTF-8 text; save it as UTF-8")
    if text.lstrip().startswith(("{", "[")):
        reference = _json(text)
    elif re.search(r"^[ \t]*SPEAKER\s+\S+\s+\d+\s", text, re.MULTILINE | re.IGNORECASE):
        reference = Reference(turns=_rttm(text, name))
    else:
        reference = _sorted_out(list(_audacity(text)), length)
    spans = [*reference.summary, *reference.dropped, *(span for span, _ in reference.turns)]
    if not spans and not reference.text:
        raise ValueError("it has no labels; each line should be a start, an end and a name")
    if max((span.start for span in spans), default=0) > length + samples(1):
        raise ValueError(
            f"a label starts after the recording's end at {Span(0, length).seconds:.0f} s; "
            "times are in seconds, and the file must be for this recording"
        )
    return reference


def _json(text: str) -> Reference:
    try:
        if text.lstrip().startswith("["):
            document = _Document(summary=TypeAdapter(list[_Row]).validate_json(text))
        else:
            document = _Document.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc'])) or 'JSON'}: {first['msg']}") from error
    turns = tuple((_span(row.start, row.end, "turns"), row.name) for row in document.turns)
    summary = tuple(_span(row.start, row.end, "summary") for row in document.summary)
    return Reference(turns, summary, text=(document.text or "").strip())


def _rttm(text: str, name: str) -> tuple[Label, ...]:
    recordings: dict[str, list[Label]] = {}
    for where, line in _lines(text):
        fields = line.split()
        if not RTTM_RECORD.fullmatch(fields[0]):
            raise ValueError(f"{where} is not RTTM; each line starts with a type, such as SPEAKER")
        if fields[0].upper() != "SPEAKER":
            continue
        if len(fields) < 8:
            raise ValueError(f"{where} is cut short; an RTTM line has the speaker's name in its eighth field")
        start, duration = (_seconds(field, where) for field in fields[3:5])
        recordings.setdefault(fields[1], []).append((_span(start, start + duration, where), fields[7]))
    if len(recordings) > 1 and name not in recordings:
        raise ValueError(
            f"it is for several recordings ({', '.join(list(recordings)[:3])}); give each its own file"
        )
    return tuple(recordings.get(name) or next(iter(recordings.values()), ()))


def _audacity(text: str) -> Iterator[Label]:
    begun = False
    for where, line in _lines(text):
        # A comma parts the fields only where nothing else does, as it may be a decimal mark.
        separator = next((mark for mark in "\t;" if mark in line), None)
        if not separator and not all(map(TIME.fullmatch, line.split()[:2] if " " in line else [""])):
            separator = ","
        start, end, name = (field.strip(' \t"') for field in [*line.split(separator, 2), "", ""][:3])
        is_row = name and TIME.fullmatch(end)
        if start == "\\" or not (begun or re.match(r"[-+.]?\d", start) or is_row):
            continue  # a label's frequency range; a title or a row of headings
        begun = True
        if separator == "," and re.match(r"\d+,", name):
            raise ValueError(f"{where} has commas that may be decimal marks; part the fields with tabs")
        span = _span(_seconds(start, where), _seconds(end, where), where)
        if not span.length:
            raise ValueError(f"{where} marks a point; drag the label over the stretch that it names")
        yield span, name.strip(' \t;,"')


def _sorted_out(labels: list[Label], length: int) -> Reference:
    """Labels with other names than ours are speakers, or else the titles of the summary's stretches."""
    dropped = tuple(span for span, name in labels if DROPPED.match(name))
    kept = tuple(span for span, name in labels if SUMMARY.match(name))
    others = [(span, name) for span, name in labels if not DROPPED.match(name) and not SUMMARY.match(name)]
    if (
        any(name and SUMMARY.match(name) for _, name in labels)
        or any(SPEAKER.match(name) for _, name in others)
        or sum(span.length for span, _ in others) > 0.6 * length
    ):
        return Reference(tuple(others), kept, dropped)
    return Reference((), (*kept, *(span for span, _ in others)), dropped)


def _lines(text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip(" \t;,\x1a") and line.split() and not line.lstrip().startswith(("#", ";;")):
            yield f"line {number}", line.strip()


def _seconds(field: str, where: str) -> float:
    if found := TIME.fullmatch(field):
        seconds = int(found[1] or 0) * 3600 + int(found[2] or 0) * 60 + float(found[3].replace(",", "."))
        if seconds <= LATEST:
            return seconds
    raise ValueError(f"{where}: {field[:30]!r} is not a time; write seconds, such as 83.5, or 1:23.5")


def _span(start: float, end: float, where: str) -> Span:
    if end < start:
        raise ValueError(f"{where}: it ends at {end:g} s, before its start at {start:g} s")
    return Span.from_seconds(start, end)


LABELS = (".txt", ".json", ".rttm", ".csv", ".tsv")
SUBTITLES = (".srt", ".vtt")


def pair(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """Each recording's label files: those given for it, or else those beside it that begin with its name."""
    for path in paths:
        if not path.exists():
            raise UsageError(f"there is no file or folder {path}")
    given = [path for path in paths if path.is_file() and _is_labels(path)]
    named = [
        path
        for path in paths
        if path.is_file() and path not in given and path.suffix.lower() not in SUBTITLES
    ]
    listed = [file for path in paths if path.is_dir() for file in _contents(path) if is_recording(file)]
    pairs = {}
    for path in named + listed:
        neighbours = _contents(path.parent)
        candidates = given or neighbours
        # The labels of news.2.mp3 are not a second reference for news.mp3.
        longer = tuple(
            f"{other.stem}."
            for other in [*named, *neighbours]
            if other.stem.startswith(f"{path.stem}.") and is_recording(other)
        )
        own = [
            file
            for file in candidates
            if file.name.startswith(f"{path.stem}.") and not file.name.startswith(longer) and _is_labels(file)
        ]
        if labels := (given if len(named + listed) == 1 else []) or own:
            pairs[path] = labels
        elif path in named:
            raise UsageError(f"{path} has no labels; put them beside it as {path.stem}.txt, .json or .rttm")
    if not pairs:
        raise UsageError("no recording with labels was given; each NAME.mp3 needs a NAME.txt, .json or .rttm")
    return pairs


def _is_labels(path: Path) -> bool:
    return path.suffix.lower() in LABELS and not is_timed_json(path)


def _contents(folder: Path) -> list[Path]:
    """Less what `summarize` wrote there, which is neither a show nor a reference."""
    return sorted(path for path in folder.iterdir() if not path.stem.endswith(".summary"))
