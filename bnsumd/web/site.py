"""One request to the page: what a view is given, whether it comes from the owner, and how it is answered."""

import hmac
import re
import shlex
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Concatenate, ParamSpec
from urllib.parse import quote, unquote, urlencode
from zlib import crc32

from anyio import from_thread
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.datastructures import ImmutableMultiDict
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from bnsumd.config import Config, Digest
from bnsumd.config.address import command, is_loopback
from bnsumd.config.schedule import Stage
from bnsumd.edition import notes
from bnsumd.edition.rss import COVER
from bnsumd.errors import BnsumdError, StoreError
from bnsumd.span import RATE, Span, samples
from bnsumd.store import digests, fates, recordings
from bnsumd.store.database import Database
from bnsumd.store.digests import DigestRecord
from bnsumd.store.home import Home
from bnsumd.text import clock, count, line, offset
from bnsumd.web import wording
from bnsumd.web.forms import SEEN, Form
from bnsumd.web.importing import Import

P = ParamSpec("P")

WRONG_TOKEN = (
    "Nothing is at this address. If it worked before, it has been replaced (rotated):"
    " “bnsumd url” prints the new one."
)
OWNER_COOKIE = "bnsumd_owner"
SAID_COOKIE = "bnsumd_said"  # what a change did, for the page that follows it
LARGEST_FORM = 50_000_000  # bytes, from the owner: an app's export may list every episode ever played
LARGEST_UNLOCKING = 10_000
MOST_FIELDS = 5000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
    " media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "private, no-cache",
}


@dataclass
class Site:
    """What request handlers need from the daemon. They find it at `request.app.state.site`."""

    config: Config  # replaced on a reload
    home: Home
    stalled: Callable[[], list[str]] = list  # the parts of the daemon that have stopped making progress
    level: Callable[[int], float | None] = lambda source_id: None  # of a live source, in dBFS
    config_path: Path = field(kw_only=True)
    excerpt: Callable[[Path, Span, int], bytes] = field(kw_only=True)  # 16-bit samples at the given rate
    reload: Callable[[], None] = lambda: None  # returns once the daemon has taken up the file
    stage: Callable[[int], Stage] = lambda digest_id: None
    last_imports: dict[int, Import] = field(default_factory=dict)  # by digest

    def base_url(self, request: Request, token: str | None = None) -> str:
        """Failing a public address, the one that the client used: that is known to work from where it is."""
        origin = self.config.server.public_url or f"{request.url.scheme}://{request.url.netloc}"
        return f"{origin}/{token or request.path_params['token']}/"


@dataclass
class Visit:
    request: Request
    site: Site
    db: Database
    now: float
    digest: Digest  # whose address it came to
    record: DigestRecord
    whole: Config  # for the views that manage the digests, and for lookups; others take `config`
    refusal: BnsumdError | None = None  # of the form that was sent

    @cached_property
    def config(self) -> Config:
        """The configuration without the other digests and their sources."""
        return self.whole.narrowed(self.digest)

    @property
    def manages_all(self) -> bool:
        """The owner of the first digest owns the installation."""
        return bool(self.proof) and self.digest == self.whole.digest

    def number(self, name: str) -> int | None:
        """A parameter of the path or the query, if it is a whole number that SQLite can hold."""
        text = str(self.request.path_params.get(name, self.request.query_params.get(name, "")))
        return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else None

    def recording(self) -> recordings.Recording:
        recording = recordings.get(self.db, self.number("id") or 0)
        if recording and fates.is_offered(self.db, self.record.id, recording.id):
            return recording
        raise HTTPException(404, "There is no such recording. Old ones are forgotten after a year.")

    def source_id(self) -> int:
        """The id of the source that the request names, which this digest must follow."""
        if (id := self.number("id") or 0) not in digests.followed(self.db, self.record.id):
            raise HTTPException(404, "There is no such source.")
        return id

    def is_owner_key(self, key: str) -> bool:
        return hmac.compare_digest(key.encode(), self.record.owner_key.encode())

    @cached_property
    def proof(self) -> str | None:
        """A code that only the owner's pages hold.

        Each change must send it, so other sites cannot forge one.
        """
        key = self.request.cookies.get(OWNER_COOKIE, "")
        return hmac.new(key.encode(), b"form", "sha256").hexdigest()[:32] if self.is_owner_key(key) else None

    @cached_property
    def form(self) -> ImmutableMultiDict[str, str | bytes]:
        """A file is given as its bytes."""
        size, limit = (
            self.request.headers.get("content-length", ""),
            LARGEST_FORM if self.proof else LARGEST_UNLOCKING,
        )
        if not size.isdigit() or int(size) > limit:
            raise HTTPException(413, f"That is larger than the limit of {limit:,} bytes.")
        return from_thread.run(_read_form, self.request)

    def field(self, name: str) -> str:
        value = self.form.get(name)
        return value.strip() if isinstance(value, str) else ""

    def edits(self, names: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
        """What the form's fields hold now, and what they held when its page was made."""
        typed, seen = (
            {name: self.field(prefix + name) for name in names if prefix + name in self.form}
            for prefix in ("", SEEN)
        )
        return typed, seen

    def render(self, template: str, **values: Any) -> Response:
        return self._render(template, 422 if self.refusal else 200, values)

    def refuse(self, error: HTTPException) -> Response:
        return self._render("refusal", error.status_code, {"error": error})

    def done(self, address: str, said: str = "") -> Response:
        """Redirects after a change, so that reloading the page does not repeat the change."""
        response = RedirectResponse(address, 303)
        if said:
            response.set_cookie(SAID_COOKIE, quote(line(said, 240)), 60, path=None, httponly=True)
        return response

    def _render(self, template: str, status: int, values: dict[str, Any]) -> Response:
        digest, said = self.digest, unquote(self.request.cookies.get(SAID_COOKIE, ""))
        common = {
            "digest": digest,
            "zone": digest.zone,
            "now": self.now,
            "proof": self.proof,
            "manages_all": self.manages_all,
            "said": said,
            "action": self._action,
            "filled": self._filled,
            "is_answer": self.request.method == "POST" and not self.refusal,
            "command": self._command,
        }
        response = HTMLResponse(templates().get_template(f"{template}.html").render(common | values), status)
        # An open page asks for itself every few seconds, and mostly nothing has changed.
        unchanged = {"ETag": f'"{checksum(response.body)}"'}
        if status == 200 and self.request.headers.get("if-none-match", "").endswith(unchanged["ETag"]):
            return Response(None, 304, unchanged)
        response.headers.update(unchanged | ({"Cache-Control": "no-store"} if self.proof else {}))
        if said:
            response.set_cookie(SAID_COOKIE, max_age=0, path=None)
        return response

    def _action(self, name: str, **query: object) -> str:
        return f"{name}?{urlencode({'proof': self.proof or ''} | query)}"

    def _filled(self, name: str, values: Mapping[str, str], **query: str) -> Form:
        """The form that is sent to `name`. Of several such, `query` tells which."""
        form, asked = Form(self._action(name, **query), values, values), self.request.query_params
        is_sent = self.request.url.path.endswith(f"/{name}") and query.items() <= dict(asked).items()
        if self.refusal and is_sent:
            return form.refused({key: self.field(key) for key in self.form}, self.refusal)
        return form

    def _command(self, words: str) -> str:
        """A listener elsewhere is not told where this machine keeps its files."""
        which = "" if self.digest == self.whole.digest else f" --digest {shlex.quote(self.digest.name)}"
        whole = command(words + which, self.site.config_path)
        client = self.request.client
        is_here = client and is_loopback(client.host) and is_loopback(self.request.url.hostname or "")
        return whole if self.proof or is_here else re.sub("(?<=--config ).*", "FILE", whole)


async def _read_form(request: Request) -> ImmutableMultiDict[str, str | bytes]:
    async with request.form(max_files=1, max_fields=MOST_FIELDS) as form:
        return ImmutableMultiDict(
            [
                (name, value if isinstance(value, str) else await value.read())
                for name, value in form.multi_items()
            ]
        )


def view(answer: Callable[[Visit], Response]) -> Callable[[Request], Response]:
    def handle(request: Request) -> Response:
        site: Site = request.app.state.site
        with site.home.open() as db:
            config, token = site.config, request.path_params["token"]
            own = [pair for pair in digests.recognise(db, config).items() if pair[1].token == token]
            if not own:
                raise HTTPException(404, WRONG_TOKEN)
            visit = Visit(request, site, db, time.time(), *own[0], config)
            try:
                response = answer(visit)
            except HTTPException as error:
                response = visit.refuse(error)
            except BnsumdError as error:
                response = visit.refuse(HTTPException(422, wording.sentence(str(error))))
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return handle


def owner_view(answer: Callable[[Visit], Response]) -> Callable[[Request], Response]:
    """Admits only the owner. It guards every view that changes something, fetches or shows a secret."""

    def checked(visit: Visit) -> Response:
        quoted = visit.request.query_params.get("proof", "")
        if not (visit.proof and hmac.compare_digest(quoted.encode(), visit.proof.encode())):
            raise HTTPException(403, "Only the owner can change things. Unlock this browser first.")
        return answer(visit)

    return view(checked)


def config_view(edit: Callable[[Visit, Path], Response]) -> Callable[[Request], Response]:
    """Wraps a view that edits the configuration, and has the daemon reload it before the next page."""

    def adopted(visit: Visit) -> Response:
        response = edit(visit, visit.site.config_path)
        if isinstance(response, RedirectResponse):
            visit.site.reload()
        return response

    return owner_view(adopted)


def refused_on(
    page: Callable[[Visit], Response],
) -> Callable[[Callable[Concatenate[Visit, P], Response]], Callable[Concatenate[Visit, P], Response]]:
    """If the form is refused, shows `page` again, with each problem at its field."""

    def decorate(
        change: Callable[Concatenate[Visit, P], Response],
    ) -> Callable[Concatenate[Visit, P], Response]:
        def tried(visit: Visit, /, *arguments: P.args, **keywords: P.kwargs) -> Response:
            try:
                return change(visit, *arguments, **keywords)
            except StoreError:
                raise
            except BnsumdError as error:
                visit.refusal = error
                return page(visit)

        return tried

    return decorate


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("bnsumd.web"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clock=clock,
        count=count,
        line=line,
        samples=samples,
        seconds=lambda position: round(position / RATE, 2),
        after=wording.after,
        duration=wording.duration,
        when=wording.when,
        local=wording.local,
        offset_minutes=wording.offset_minutes,
        day=lambda date: f"{date:%A %-d %B}",
        link=notes.link,
        offset=offset,
        checksum=checksum,
        explained=wording.explained,
    )
    environment.globals.update(static=static, cover=COVER.name, seen_prefix=SEEN)
    return environment


@cache
def static(name: str) -> str:
    """An address that changes with the file, so that no browser keeps an old one past an upgrade."""
    source, _, _ = PackageLoader("bnsumd.web", "static").get_source(templates(), name)
    return f"static/{name}?v={checksum(source)}"


def checksum(value: object) -> str:
    """Stands for a value in an address or an element's id."""
    return f"{crc32(repr(value).encode()):x}"
