"""Unlocking a browser with the second secret, which the feed's address does not reveal."""

from starlette.responses import RedirectResponse, Response

from bnsumd.web.page.visit import COOKIE, Visit, view

REMEMBERED_SECONDS = 400 * 86_400


def unlock(visit: Visit, key: str) -> Response:
    """Moves the key out of the address bar, where it would be copied along with the page's address."""
    key = key.rpartition("key=")[2].strip()  # people paste the whole link
    if not visit.is_owner_key(key):
        return visit.render("owner", 403, wrong=True)
    response = RedirectResponse("owner", 303)
    # With no path, the browser takes the token's folder, wherever a proxy has put that.
    secure = visit.request.url.scheme == "https"
    response.set_cookie(COOKIE, key, REMEMBERED_SECONDS, path=None, secure=secure, httponly=True)
    return response


@view
def owner(visit: Visit) -> Response:
    key = visit.request.query_params.get("key")
    return visit.render("owner", wrong=False) if key is None else unlock(visit, key)


@view
def lock(visit: Visit) -> Response:
    visit.require_owner()
    response = RedirectResponse("owner", 303)
    response.set_cookie(COOKIE, max_age=0, path=None)
    return response
