"""One request to the page: what a view is given, and how its answer is sent."""

import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from bnsumd.store import recordings, settings
from bnsumd.store.database import Database
from bnsumd.web.page.templating import templates
from bnsumd.web.site import Site

COOKIE = "bnsumd_owner"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
    " media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "private, no-cache",
}


@dataclass
class Visit:
    request: Request
    site: Site
    db: Database
    now: float

    def number(self, name: str) -> int | None:
        """From the path or the query, if it is a whole number that SQLite can hold."""
        text = str(self.request.path_params.get(name, self.request.query_params.get(name, "")))
        return int(text) if text.isascii() and text.isdigit() and len(text) < 18 else None

    def recording(self) -> recordings.Recording:
        if recording := recordings.get(self.db, self.number("id") or 0):
            return recording
        raise HTTPException(404, "There is no such recording. Old ones are forgotten after a year.")

    def is_owner_key(self, key: str) -> bool:
        return hmac.compare_digest(key.encode(), settings.owner_key(self.db).encode())

    @cached_property
    def proof(self) -> str | None:
        """For the owner alone. A change must quote it, which a form on another site cannot."""
        key = self.request.cookies.get(COOKIE, "")
        return hmac.new(key.encode(), b"form", "sha256").hexdigest()[:32] if self.is_owner_key(key) else None

    def require_owner(self) -> None:
        quoted = self.request.query_params.get("proof", "")
        if not (self.proof and hmac.compare_digest(quoted.encode(), self.proof.encode())):
            raise HTTPException(403, "Only the owner can change things. Unlock this browser first.")

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        digest = self.site.config.digest
        common = {"digest": digest.title, "zone": digest.zone, "now": self.now, "proof": self.proof}
        return HTMLResponse(templates().get_template(f"{template}.html").render(common | values), status)


def view(answer: Callable[[Visit], Response]) -> Callable[[Request], Response]:
    def handle(request: Request) -> Response:
        site: Site = request.app.state.site
        with site.home.open() as db:
            visit = Visit(request, site, db, time.time())
            try:
                response = answer(visit)
            except HTTPException as error:
                response = visit.render("refusal", error.status_code, error=error)
        response.headers.update(HEADERS)
        return response

    return handle
