"""Finds a model on this machine, or downloads it, converts it and puts it in place whole."""

# ruff: noqa: PTH113
import fcntl
import hashlib
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from os.path import isfile  # unlike pathlib, it takes any name without raising
from pathlib import Path
from typing import IO, Any

from bnsumd import log
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.models import integrity
from bnsumd.store.durable import put_in_place
from bnsumd.text import line

PATIENCE = 300.0  # seconds without progress; the hub's client reports every 10 MB

Progress = Callable[[float], object]  # takes the share of a file that has arrived


@dataclass(frozen=True, slots=True)
class Recipe:
    converter: str  # a function of conversion.py
    originals: tuple[str, ...]  # the makers' files, the weights first
    ready_made: str | None = None  # a converted copy on the hub, which is used if it is in the cache already


@dataclass(frozen=True, slots=True)
class Model:
    kind: str  # "speech model", "meaning model" or "voice"
    name: str  # as the user gave it
    home: str | Path  # a repository on the hub, or a folder
    files: tuple[str, ...]  # the weights first; "a|b" is either
    recipe: Recipe | None = None  # for making `files` from what `home` holds

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}"

    def find(self) -> Path | None:
        """The file of weights, if all of the model is on this machine and undamaged."""
        return next((folder / self.files[0] for folder in self._copies()), None)

    def require(self) -> Path:
        if weights := self.find():
            return weights
        if self.is_obtainable:
            raise BnsumdError(f"{self} has not been downloaded yet")
        files = self.recipe.originals if self.recipe else self.files
        raise UsageError(f"{self} is not there, or is damaged: {self.home} must hold {', '.join(files)}")

    @property
    def is_obtainable(self) -> bool:
        """Whether `download` has anything to fetch or to convert."""
        return isinstance(self.home, str) or bool(self.recipe and _files(self.home, self.recipe.originals))

    def download(self, progress: Progress | None = None) -> Path:
        """Like `require`, but fetches what is missing. Without `progress`, a terminal shows a bar."""
        if self.find() or not self.is_obtainable:
            return self.require()
        from rich import progress as bars
        from rich.console import Console

        console = Console(file=sys.stderr)
        with bars.Progress(console=console, disable=progress is not None or not console.is_terminal) as bar:
            task = bar.add_task(f"Downloading {self}", total=1)
            try:
                _watch(self._install, progress or (lambda share: bar.update(task, completed=share)))
            except Exception as error:  # the hub's client passes on whatever its HTTP library raises
                bar.remove_task(task)
                cause = line(str(error.__cause__ or error).strip().partition("\n")[0], 120).removesuffix(
                    ": None."
                )
                if isinstance(self.home, Path):
                    raise BnsumdError(f"cannot convert {self} ({cause})") from error
                raise BnsumdError(
                    f"cannot download {self} ({cause}); try again, or give a path in place of its name"
                ) from error
        return self.require()

    def _copies(self) -> Iterator[Path]:
        if isinstance(self.home, Path) and (files := _files(self.home, self.files)):
            has_record = isfile(self.home / integrity.LIST)
            if integrity.match_record(self.home) if has_record else not any(map(integrity.is_cut_off, files)):
                yield self.home
        elif self.is_obtainable and find_spec("huggingface_hub"):
            if integrity.match_record(self._folder) and _files(self._folder, self.files):
                yield self._folder
            if repository := self.recipe.ready_made if self.recipe else str(self.home):
                yield from _snapshots(repository, self.files)

    @property
    def _folder(self) -> Path:
        """Where our own copy goes. That of a user's folder is made again when its weights change."""
        if isinstance(self.home, Path) and self.recipe:
            weights = (self.home / self.recipe.originals[0]).resolve()
            version = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
            name = f"folder--{hashlib.sha256(ascii(version).encode()).hexdigest()[:16]}"
        else:
            name = f"{self.home}/{Path(self.files[0]).stem}".removesuffix("/model").replace("/", "--")
        return _cache() / "bnsumd" / name

    def _install(self, progress: Progress) -> None:
        """The makers' files are several times the size of the result, so those that we fetch are not kept."""
        folder = self._folder
        work = folder.with_name(f"{folder.name}.partial")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f".{folder.name}.lock").open("w") as lock:
            _wait_for_turn(lock, work, progress)
            if self.find():
                return
            shutil.rmtree(work, ignore_errors=True)  # what a killed process left
            wanted = self.recipe.originals if self.recipe else self.files
            try:
                if isinstance(self.home, Path):
                    source = self.home
                else:
                    at_hand = next(_snapshots(self.home, wanted), None)
                    source = at_hand or _fetch(self.home, wanted, work, progress)
                progress(1.0)
                self._make(source, wanted, work / "draft")
                shutil.rmtree(folder, ignore_errors=True)
                put_in_place(work / "draft", folder)
            finally:
                shutil.rmtree(work, ignore_errors=True)

    def _make(self, source: Path, wanted: tuple[str, ...], draft: Path) -> None:
        draft.mkdir(parents=True)
        files = _files(source, wanted)
        # A mirror may name small files in a way of its own.
        if not all(integrity.matches_hub(file, large_only=True) for file in files):
            raise ValueError("a file is damaged")
        if self.recipe:
            from bnsumd.models import conversion

            getattr(conversion, self.recipe.converter)(source, draft)
        else:
            for file in files:
                (place := draft / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, place)
        integrity.record(draft)


def _files(folder: Path, wanted: tuple[str, ...]) -> list[Path]:
    """Empty unless all are there."""
    found = [[folder / name for name in names.split("|") if isfile(folder / name)] for names in wanted]
    return [files[0] for files in found] if all(found) else []


def _cache() -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE)


def _snapshots(repository: str, wanted: tuple[str, ...]) -> Iterator[Path]:
    """Undamaged copies that others have put in the hub's cache, the newest first."""
    # The cache's documented layout. The client's own lookup would load all of its HTTP stack.
    snapshots = (_cache() / f"models--{repository.replace('/', '--')}").glob("snapshots/*")
    for folder in sorted(snapshots, key=lambda folder: -folder.lstat().st_mtime):
        files = _files(folder, wanted)
        if files and all(integrity.matches_hub(file) and not integrity.is_cut_off(file) for file in files):
            yield folder


def _wait_for_turn(lock: IO[str], work: Path, progress: Progress) -> None:
    """The daemon and a command may both want a model. While the other's files grow, nothing has stalled."""
    size = 0
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with suppress(FileNotFoundError):
            before, size = size, sum(file.lstat().st_size for file in work.rglob("*"))
            if size != before:
                progress(0.0)
        time.sleep(0.2)


def _fetch(repository: str, wanted: tuple[str, ...], cache: Path, progress: Progress) -> Path:
    """Returns the folder that holds the files."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from tqdm import tqdm  # type: ignore[import-untyped]

    log.quieten("huggingface_hub")  # it tells of every retry

    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float = 1) -> None:
            self.n += n
            progress(min(1, self.n / (self.total or self.n or 1)))

    def fetch(file: str, *others: str) -> Path:
        try:
            path = hf_hub_download(repository, file, cache_dir=cache, tqdm_class=Meter)
        except RemoteEntryNotFoundError:
            if not others:
                raise
            return fetch(*others)
        return Path(path).parents[file.count("/")]

    # The small files go first, so that the wrong kind of model fails before its weights are fetched.
    return [fetch(*names.split("|")) for names in reversed(wanted)][-1]


def _watch(work: Callable[[Progress], None], progress: Progress) -> None:
    """Runs `work` in a thread that can be left behind, since the hub's client waits for ever on a trickle."""
    outcome, share, idle = Future[None](), 0.0, 0.0

    def note(done: float) -> None:
        nonlocal share, idle
        share, idle = done, 0.0

    def run() -> None:
        try:
            work(note)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], 0.25).done:
        if (idle := idle + 0.25) > PATIENCE:
            raise TimeoutError("the hub has stalled")
        progress(share)
    outcome.result()
    progress(1.0)
