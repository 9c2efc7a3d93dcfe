"""Which stored history belongs to which configured source."""

from collections.abc import Callable, Mapping, Sequence

from bnsumd.config.source import Source

Likeness = Callable[[str, str], object]

# A source is itself while either its name or its location stays. Location counts for more, so that
# two sources can swap names.
LIKENESSES: tuple[Likeness, ...] = (
    lambda name, key: (name.casefold(), key),
    lambda name, key: key,
    lambda name, key: (name.casefold(), key.partition(":")[0]),
)


def match_sources(stored: Mapping[int, tuple[str, str]], sources: Sequence[Source]) -> dict[str, int]:
    """Takes each stored source's last (name, key) by id; gives the id for each name that has a history."""
    free, matched = dict(stored), dict[str, int]()
    for likeness in LIKENESSES:
        by_likeness = {likeness(*known): number for number, known in sorted(free.items())}
        for source in sources:
            if source.name not in matched and likeness(source.name, source.key) in by_likeness:
                matched[source.name] = by_likeness.pop(likeness(source.name, source.key))
                del free[matched[source.name]]
    return matched
