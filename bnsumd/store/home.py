"""The data folder: what lies where."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bnsumd.durable import put_in_place
from bnsumd.errors import BnsumdError
from bnsumd.store.database import Database, connect


@dataclass(frozen=True)
class Home:
    root: Path

    @property
    def private(self) -> Path:
        """Closed to other users, while a web server may read `public` beside it."""
        return self.root / "private"

    @property
    def database(self) -> Path:
        return self.private / "bnsumd.db"

    @property
    def lock(self) -> Path:
        return self.private / "daemon.lock"

    @property
    def downloads(self) -> Path:
        return self.private / "downloads"

    @property
    def spool(self) -> Path:
        """Live audio: a file for each take."""
        return self.private / "spool"

    @property
    def scratch(self) -> Path:
        """Unfinished files. Emptied at start-up."""
        return self.private / "scratch"

    @property
    def public(self) -> Path:
        """The web root. It holds one folder, named by the token."""
        return self.root / "public"

    def make_folders(self) -> None:
        self.private.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.downloads, self.spool, self.scratch):
            folder.mkdir(exist_ok=True)

    @contextmanager
    def open(self) -> Iterator[Database]:
        try:
            if not self.database.exists():
                self.make_folders()
        except OSError as error:
            mend = "run as its owner, or change dir under [storage]"
            raise BnsumdError(f"cannot use the data folder {self.root}: {error.strerror}; {mend}") from error
        with connect(self.database) as db:
            yield db

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Gives a temporary name to write to. The file appears at `path` whole and synced, or not at all."""
        draft = self.scratch / f"{secrets.token_hex(8)}{path.suffix}"
        try:
            yield draft
            put_in_place(draft, path)
        finally:
            draft.unlink(missing_ok=True)
