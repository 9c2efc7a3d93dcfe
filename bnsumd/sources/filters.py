"""The user's filters on a source. Each gives the reason for leaving a recording out, or None."""

from bnsumd.config import Source


def wrong_title(source: Source, title: str) -> str | None:
    folded = title.casefold()
    if source.include and not any(words.casefold() in folded for words in source.include):
        return "its title has nothing from include"
    barred = next((words for words in source.exclude if words.casefold() in folded), None)
    return f'its title has "{barred}"' if barred else None


def wrong_length(source: Source, seconds: float | None) -> str | None:
    if seconds and source.min_minutes and seconds < source.min_minutes * 60:
        return f"shorter than {source.min_minutes:g} minutes"
    if seconds and source.max_minutes and seconds > source.max_minutes * 60:
        return f"longer than {source.max_minutes:g} minutes"
    return None


def wrong_age(source: Source, published: float | None, now: float) -> str | None:
    if published and source.max_age_hours and now - published > source.max_age_hours * 3600:
        return f"older than {source.max_age_hours:g} hours"
    return None
