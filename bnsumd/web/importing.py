"""The shows of a podcast app's export, tried in the background so that the page can show how far it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from bnsumd import manage
from bnsumd.config import Config
from bnsumd.errors import BnsumdError
from bnsumd.sources.discovery import find_each
from bnsumd.sources.opml import Subscription
from bnsumd.sources.survey import Finding


@dataclass(frozen=True, slots=True)
class Offer:
    """A show, to tick or not."""

    id: str
    title: str
    remark: str
    finding: Finding | None = None  # none if it cannot be added
    has_failed: bool = False

    @property
    def advised(self) -> bool:
        return bool(self.finding and not self.finding.not_news)


class Import:
    def __init__(self, listed: Sequence[Subscription], config: Config) -> None:
        self._listed = list({each.url: each for each in listed}.values())
        self._new = [each for each in self._listed if not manage.known(config, each.url)]
        self._found: dict[Subscription, Finding | BnsumdError] = {}

    def run(self) -> None:
        try:
            find_each(self._new, public_only=True, tell=self._found.__setitem__)
        finally:  # or the page would wait for ever
            for each in self._new:
                self._found.setdefault(each, BnsumdError("it could not be tried; import the file again"))

    @property
    def untried(self) -> int:
        return len(self._new) - len(self._found)

    def offers(self, config: Config) -> list[Offer]:
        """The shows that have been tried so far. Likely news comes first, and what cannot be added last."""
        offers = filter(None, (self._offer(each, config) for each in self._listed))
        return sorted(offers, key=lambda offer: (not offer.advised, not offer.finding, not offer.has_failed))

    def _offer(self, listed: Subscription, config: Config) -> Offer | None:
        id, found = sha256(listed.url.encode()).hexdigest()[:16], self._found.get(listed)
        if name := manage.known(config, found.source.location if isinstance(found, Finding) else listed.url):
            return Offer(id, listed.title or name, f"already there, as {name}")
        if isinstance(found, Finding):
            doubt = found.not_news and f"may not be news: {found.not_news}"
            return Offer(id, str(found.table["name"]), doubt or found.warning or found.summary, found)
        return Offer(id, listed.title, f"cannot be added: {found}", has_failed=True) if found else None
