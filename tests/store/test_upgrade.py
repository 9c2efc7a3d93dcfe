"""Data folders as each release wrote them; tests/tools/make_released_folder.py made the files."""

import gzip
import hashlib
import json
import os
import re
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest

from bnsumd import sample
from bnsumd.edition.restore import restore
from bnsumd.edition.rss import Entry
from bnsumd.errors import BnsumdError
from bnsumd.store import codec, digests, editions, episodes, marks, memory, search, stories
from bnsumd.store.database import SCRIPTS, connect
from bnsumd.store.home import sole_daemon
from bnsumd.transcripts.transcript import Transcript
from tests.rigs.daemon import Installation
from tests.rigs.history import marks_on, waiting_stories
from tests.rigs.http import Site, item, rss
from tests.rigs.newsroom import serving

RELEASED = Path(__file__).with_name("released")
AUDIO = {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in (sample.MORNING, sample.EVENING)}
DATES = {
    *("tried_at", "succeeded_at", "watched_since", "published_at", "slot", "held_at"),
    *("aired_at", "added_at", "fresh_at", "kept_from"),
}
KEPT = (
    *("sources", "editions", "rounds", "recordings", "stories", "episodes"),
    *("folder_files", "marks", "fingerprints", "repeats"),
)
# Where the rows are that are no longer in one table.
NOW_IN = {
    "stories": "stories JOIN fates ON story_id = id",
    "marks": "(SELECT recording_id, start, lead_end AS end, keep FROM marks JOIN stories ON id = story_id)",
    "folder_files": "folder_files JOIN offers USING (recording_id)",
}


def unpack(home, site, schema):
    """As if it had been written an hour ago. Gives its rows, by table. The edition's audio is a stand-in."""
    home.make_folders()
    with connect(home.database, {number: SCRIPTS[number] for number in range(1, schema + 1)}) as db:
        rows = gzip.decompress((RELEASED / f"{schema}/rows.sql.gz").read_bytes()).decode()
        rows = re.sub(r"http://127.0.0.1:\d+", site.url(""), rows)
        db.executescript(f"PRAGMA foreign_keys = OFF; BEGIN; {rows} COMMIT")
        (shift,) = db.execute("SELECT ? - max(added_at) FROM recordings", (time.time() - 3600,)).fetchone()
        for table in KEPT:
            for column in DATES & {row["name"] for row in db.execute(f"PRAGMA table_info({table})")}:
                db.execute(f"UPDATE {table} SET {column} = {column} + ?", (shift,))
        db.execute("UPDATE sources SET due_at = 0")
        clock = "json_set(value, '$.steady', json_extract(value, '$.steady') + ?1, '$.wall', ?2)"
        db.execute(f"UPDATE settings SET value = {clock} WHERE key = 'clock'", (shift, time.time() - 3600))
        tables = (*KEPT, "settings", "analyses")
        stored = {table: [dict(row) for row in db.execute(f"SELECT * FROM {table}")] for table in tables}
    for recording in stored["recordings"]:
        shutil.copy(AUDIO[recording["digest"]], home.root / recording["path"])
    token = next(row["value"] for row in stored["settings"] if row["key"] == "token")
    shutil.copytree(RELEASED / str(schema), home.public / token, ignore=shutil.ignore_patterns("*.gz"))
    (home.public / token / f"{stored['editions'][0]['name']}.mp3").write_bytes(b"audio")
    return stored


def embedding(voice):
    return voice.get("embedding") or voice["print"]


@pytest.fixture(params=[1, 2], ids="schema {}".format)
def box(request, tmp_path):
    with Site() as site:
        evening = item("Evening round-up", site.serve("/evening.mp3", b""), guid="evening")
        feed = {"name": "Evening", "feed": site.serve("/feed.xml", rss(evening))}
        box = Installation(tmp_path, [{"name": "Tapes", "folder": "tapes"}, feed])
        (tmp_path / "tapes").mkdir()
        os.utime(shutil.copy(sample.MORNING, tmp_path / "tapes"), (time.time() - 3600,) * 2)
        box.schema, box.before = request.param, unpack(box.home, site, request.param)
        yield box
        assert not site.asked("/evening.mp3")


def test_nothing_is_lost_the_address_stays_and_what_waited_plays(box):
    before = box.before
    secrets = {row["key"]: row["value"] for row in before["settings"]}
    files = {path: path.read_bytes() for path in box.home.public.glob("*/2*")}

    with box.home.open() as db:
        for table in KEPT:
            columns = [column for column in before[table][0] if column not in ("memory", "episode")]
            after = db.execute(f"SELECT {', '.join(columns)} FROM {NOW_IN.get(table, table)}").fetchall()
            assert Counter(map(tuple, after)) == Counter(
                tuple(map(row.get, columns)) for row in before[table]
            )
        assert digests.get(db, 1).owner_key == secrets["owner_key"]
        for source in before["sources"]:
            voices = [(tuple(embedding(each)), each["verdict"]) for each in json.loads(source["memory"])]
            assert [(each.embedding, each.verdict) for each in memory.load(db, source["id"])] == voices
        was, episode = json.loads(before["episodes"][0]["episode"]), episodes.of_recording(db, 2)
        assert (episode.url, episode.transcript_urls(None)) == (was["url"], [was["transcript_url"]])
        assert True in [each.verdict for each in memory.load(db, 1)]
        assert sorted(marks_on(db, 1)) == [False, True]
        for row in before["analyses"]:
            old, analysis = json.loads(row["analysis"]), stories.load_analysis(db, row["recording_id"])
            assert [list(each.embedding) for each in analysis.voices] == [embedding(v) for v in old["voices"]]
            assert [each.text for each in analysis.stories] == [each["text"] for each in old["stories"]]
            words = codec.load(Transcript, stories.load_transcript(db, row["recording_id"])).words
            assert [each.text for each in words] == [
                w["text"] for w in json.loads(row["transcript"])["words"]
            ]
        assert {hit.recording_id for word in ("comet", "beavers") for hit in search.find(db, 1, word, 9)} == {
            1,
            2,
        }
        assert len(codec.load(Entry, editions.latest(db, 1).entry).chapters) == 5
        waiting = [story.title for story in waiting_stories(db)[2]]

    assert "3 stories" in box.run("run", "--once").stdout
    assert box.url == f"{box.origin}/{secrets['token']}/feed.xml"
    assert secrets["podcast_guid"] in (box.published / "feed.xml").read_text()
    new, old = box.items()
    assert [chapter["title"].rpartition(" (")[0] for chapter in box.chapters(new)] == waiting
    released = ElementTree.parse(RELEASED / f"{box.schema}/feed.xml").find("channel/item")
    for field in ("guid", "title", "description"):
        assert old.findtext(field) == released.findtext(field)
    assert len(files) == 3 and files == {path: path.read_bytes() for path in files}


def test_a_digest_that_is_added_afterwards_starts_with_the_latest_news_and_no_marks(box):
    token = next(row["value"] for row in box.before["settings"] if row["key"] == "token")
    box.run("add-digest", "Sam")
    box.run("run", "--once")
    sam = box.digest("Sam")
    assert box.published.name == token != sam.published.name
    assert (len(box.items()), len(box.chapters(box.items()[0]))) == (2, 3)
    assert len(sam.chapters(*sam.items())) > 3
    with box.home.open() as db:
        assert marks_on(db, 1, digest=2) == []


def test_marks_that_had_wandered_are_placed_or_reported(box):
    with closing(sqlite3.connect(box.home.database)) as db, db:
        start, end = db.execute("SELECT start, lead_end FROM stories WHERE recording_id = 2").fetchone()
        middle = (start + end) // 2
        db.executemany("INSERT INTO marks VALUES (2, ?, ?, ?)", [(start, middle, False), (middle, end, True)])
    with box.home.open() as db:
        assert marks_on(db, 2) == [False]
        assert [(story.start, keep) for _, story, keep in marks.unplaced(db, 1, 2)] == [(middle, True)]


def test_every_page_opens(box):
    with serving(box), httpx.Client(base_url=box.page, follow_redirects=True) as client:
        client.get(f"?key={box.key}")
        for page in (
            "",
            "editions",
            "recordings",
            "recording-1",
            "recording-2?voices",
            "sources",
            "settings",
        ):
            assert client.get(page).status_code == 200, page
        assert "recording-1" in client.get("search?q=comet").text


def test_its_database_serves_as_a_backup(box, tmp_path):
    copy = shutil.move(box.home.database, tmp_path / "old.db")
    assert not restore(box.config, box.home, copy).has_moved
    with box.home.open() as db:
        assert (len(editions.online(db)), len(waiting_stories(db)[2])) == (1, 3)


def test_nothing_migrates_it_under_a_running_daemon(box, monkeypatch):
    monkeypatch.setitem(SCRIPTS, max(SCRIPTS) + 1, "CREATE TABLE newer (id);\n")
    with (
        sole_daemon(box.home),
        pytest.raises(BnsumdError, match="older bnsumd is still running"),
        box.home.open(),
    ):
        pass
    with closing(sqlite3.connect(box.home.database)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (box.schema,)
    assert box.query("SELECT * FROM newer") == []
