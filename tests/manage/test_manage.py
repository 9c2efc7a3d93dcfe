import re
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnsumd import manage
from bnsumd.config import load_config
from bnsumd.errors import BnsumdError, UsageError
from tests.rigs.fetching import OUTSIDE, pretend_outside
from tests.rigs.http import Site, item, rss

DIGEST = "# Mine\n[digest]\nat = '7h30'  # early\nminutes = 10\n"
A = '# About A\n[[source]]\nname = "A"\nfeed = "http://a.test"\n# weight = 2\n'
B = '[[source]]  # the second\nname = "B"\nexclude = [\n  """\n[[source]]\n# no""",\n]\nfeed = "http://b.test"\n'
C = '# About C\n[[source]]\nfolder = "c"\nname = """C\n# two"""\n'
SERVER = "# --- the web ---\n\n[server]\nlisten = '127.0.0.1:1'\n"
TEXT = f"{DIGEST}\n{A}\n{B}\n{SERVER}\n{C}"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "config.toml").write_text(TEXT)
    return tmp_path / "config.toml"


def test_a_source_moves_with_its_comments_and_all_else_stays(path):
    assert manage.move(path, "a", "last") == 3
    assert path.read_text() == f"{DIGEST}\n{B}\n{C}\n{SERVER}\n{A}"
    assert [manage.move(path, "A", where) for where in ("down", "Up", "99", "first")] == [3, 2, 3, 1]
    assert path.read_text() == TEXT


def test_a_form_that_is_sent_back_unchanged_changes_nothing(path):
    config, stamp = load_config(path), path.stat().st_ino
    manage.set_digest(path, manage.shown(config.digest))
    manage.set_source(path, "A", manage.shown(config.sources[0]))
    assert (path.read_text(), path.stat().st_ino) == (TEXT, stamp)


@pytest.mark.parametrize(
    ("key", "typed", "shown"),
    [
        ("at", "Mon-Fri 6.30am, Sat,Sun 9:00", "Mon-Fri 06:30, Sat,Sun 09:00"),
        ("at", "17:00\r\n7 a.m.;", "07:00, 17:00"),
        ("at", "Mon-Fri 6:30, 18:00", "Mon-Fri 06:30, Mon-Fri 18:00"),
        ("at", "Mon-Fri 6:30\n18:00", "Mon-Fri 06:30, daily 18:00"),
        ("at", "", "07:00"),
        ("minutes", " 7.5 ", "7.5"),
        ("minutes", "7,5", "7.5"),
        ("depth", "Full", "full"),
        ("announce", "off", "false"),
        ("mute", 'royal  family, "]\n[server]\u3001野球', 'royal family, "], [server], 野球'),
        ("title", "2024", "2024"),
    ],
)
def test_settings_are_read_as_people_type_them(path, key, typed, shown):
    manage.set_digest(path, {key: typed})
    assert manage.shown(load_config(path).digest)[key] == shown
    assert path.read_text().endswith(TEXT.removeprefix(DIGEST))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: manage.set_digest(path, {"depth": "full", "minutes": "2½"}), "such as 15 or 2.5"),
        (lambda path: manage.set_digest(path, {"at": "25:00"}), "25:00"),
        (lambda path: manage.set_digest(path, {"voice": "/etc/x.onnx"}), "cannot be set here"),
        (lambda path: manage.set_source(path, "A", {"feed": "http://localhost"}), "cannot be set here"),
        (lambda path: manage.set_source(path, "A", {"weight": "0"}), "greater than 0"),
        (lambda path: manage.set_source(path, "A", {"name": "b"}), "its own name"),
        (lambda path: manage.set_source(path, "A", {"name": ""}), "must not be empty"),
        (lambda path: manage.move(path, "A", "0"), "is not a place"),
        (lambda path: manage.pause(path, "D"), "no source is named"),
        (lambda path: manage.pause_all(path, "2001-01-01"), "not after today"),
        (lambda path: manage.pause_all(path, "01/02/2040"), "is not a day"),
    ],
)
def test_a_wrong_value_is_named_and_changes_nothing(path, change, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        change(path)
    assert (path.read_text(), str(path) in str(refusal.value)) == (TEXT, False)


def test_a_holiday_leaves_each_sources_own_pause_alone(path):
    manage.pause(path, "B")
    before, day = path.read_text(), date.today() + timedelta(9)
    assert manage.pause_all(path, str(day)) == day == load_config(path).digest.paused
    manage.pause_all(path)
    assert load_config(path).digest.paused is True
    manage.resume_all(path)
    assert path.read_text() == before


def test_the_page_adds_only_what_is_on_the_internet(path, monkeypatch):
    pretend_outside(monkeypatch)
    with Site(OUTSIDE) as outside, Site() as home:
        for refused in (str(path.parent), home.serve("/feed", rss())):
            with pytest.raises(BnsumdError):
                manage.add_public(path, refused)
        assert (path.read_text(), home.requests) == (TEXT, [])
        feeds = [outside.serve(f"/{name}.rss", rss(item("One", f"{name}.mp3"), title=name)) for name in "XA"]
        page = "<html>" + "".join(
            f'<link rel=alternate type="application/rss+xml" href="{f}">' for f in feeds
        )
        choice = manage.add_public(path, outside.serve("/", page))
        assert ([show.title for show in choice], path.read_text()) == (["X", "A"], TEXT)
        assert manage.add_public(path, choice[1].link).name == "A 2"
    added = load_config(path).sources[-1]
    assert (added.feed, added.public_only) == (feeds[1], True)


LAYOUTS = [
    TEXT,
    f"{A}{B}{C}{DIGEST}".rstrip(),
    f"{A}{C}".replace("[[source]]", "  [[ Sources ]]").replace("name", "Name"),
    "digest.minutes = 9  # dotted\nsource = [\n"
    '  # first\n  {name = "A", folder = "a"},\n  {name = "B", folder = "b"}\n]',
    f"digest = {{minutes = 9}}\n{A}",
]
EDITS = st.tuples(
    st.sampled_from(["move", "remove", "weigh", "rename", "mute"]), st.integers(0, 5), st.text()
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(LAYOUTS), st.lists(EDITS, max_size=5))
def test_any_edits_of_any_layout_do_just_what_they_say(tmp_path_factory, text, edits):
    (path := tmp_path_factory.getbasetemp() / "any.toml").write_text(text)
    sources = list(load_config(path).sources)
    for step, (edit, number, words) in enumerate(edits):
        if edit == "mute" or not sources:
            manage.set_digest(path, {"mute": words.replace("\x1c", "")})
            continue
        index = number % len(sources)
        name = sources[index].name
        if edit == "move":
            manage.move(path, name, "first")
            sources.insert(0, sources.pop(index))
        elif edit == "remove":
            manage.remove(path, sources.pop(index).name)
        else:
            key, value = ("weight", number + 2) if edit == "weigh" else ("name", f"<{words}{step}>")
            manage.set_source(path, name, {key: str(value)})
            sources[index] = sources[index].model_copy(update={key: value})
    assert [source.model_dump() for source in load_config(path).sources] == [s.model_dump() for s in sources]
    assert all(line in path.read_text() for line in re.findall(r'(?m)^ *#[^"\n]*$', text))
