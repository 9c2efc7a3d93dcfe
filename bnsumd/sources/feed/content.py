"""What a response holds, by its first bytes: types and extensions lie."""

import re

LEAD = rb"(\xef\xbb\xbf)?\s*"


def is_page(start: bytes) -> bool:
    """HTML, XML or JSON. A stream that is joined mid-frame can begin with any few bytes, but not as text."""
    return bool(re.match(LEAD + rb'(<[!?a-zA-Z]|\{\s*")', start)) and not is_sound(start)


def is_playlist(start: bytes) -> bool:
    return bool(re.match(LEAD + rb"(#EXT|\[playlist\]|ffconcat|(https?|file):)", start, re.IGNORECASE))


def is_sound(start: bytes) -> bool:
    """Or any other binary data. UTF-16 text has zero bytes too, but announces itself."""
    return (
        not start.startswith((b"\xff\xfe", b"\xfe\xff")) and len(re.findall(rb"[\0-\x08]", start[:1024])) > 8
    )
