"""A household, driven by its commands."""

import shutil

import httpx
import pytest

from bnsumd import sample
from bnsumd.store import fates
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.history import enrol
from tests.rigs.newsroom import add_sample
from tests.rigs.podcast import Podcast, short_item


def heard(box, name="feed.xml"):
    """Each edition's chapters, oldest first."""
    return [[each["title"].partition(" (")[0] for each in box.chapters(item)] for item in box.items(name)][
        ::-1
    ]


def test_each_has_its_own_sources_history_pause_and_address(box, site, news):
    sport, sam = Podcast(site, "sport"), box.digest("Sam")
    box.configure([each.source | {"rolling": False} for each in (news, sport)])
    audio = [news.add("Budget", short_item(1)), sport.add("Final", short_item(2))]
    box.run("run", "--once")
    assert box.run("add-digest", "Sam", "--source", "SPORT").stdout == f"{sam.url}\n"
    assert box.run("run", "--once").stdout.startswith("main: Nothing new.\nSam: Published")
    assert (heard(box), heard(sam)) == ([["Budget", "Final"]], [["Final"]])

    box.run("pause", "--digest", "main")
    assert "Everything" not in box.run("status", "--digest", "main").stdout
    audio += [sport.add("Replay", short_item(3))]
    unwanted = news.add("Vote", short_item(4))
    box.run("run", "--once")
    assert (len(heard(box)), heard(sam)) == (1, [["Final"], ["Replay"]])
    assert [len(site.asked(path)) for path in (*audio, unwanted)] == [1, 1, 1, 0]

    first, old = box.url, sam.url
    box.run("rotate", "--digest", "Sam")
    rotated = sam.url
    box.run("set", "--digest", "Sam", "--name", "Kim")
    box.run("set", "--digest", "Kim", "--title", "Sport for Kim")
    assert box.url == first and old != rotated == box.digest("Kim").url
    box.run("remove-digest", "Kim")
    assert box.home.token_folders() == [box.published]
    assert box.run("add-digest", "Sam").stdout != f"{rotated}\n"
    assert box.run("add-digest", "Kim").stdout == f"{rotated}\n"
    assert len(heard(box.digest("Kim"))) == 2


def test_a_running_daemon_serves_a_new_digest_and_closes_a_removed_one(box, news):
    news.add("Budget", short_item(1))
    with box.running(), httpx.Client(trust_env=False) as client:
        wait_for(box.items)
        address = box.run("add-digest", "Sam").stdout.strip()
        wait_for(lambda: "Budget" in client.get(address).text)
        assert (
            "Published The last day in 1 min" in box.run("again", "--digest", "Sam", "--minutes", "1").stdout
        )
        box.run("remove-digest", "Sam")
        assert (client.get(address).status_code, len(box.items())) == (404, 1)


@pytest.fixture
def newsroom(tmp_path):
    box = Installation(
        tmp_path,
        [{"name": "Tapes", "folder": "tapes", "rolling": False}],
        others=[{"name": "Sam", "in_full": True}],
    )
    (tmp_path / "tapes").mkdir()
    with box.home.open() as db:
        enrol(db, box.config)
        add_sample(box, db, 1, sample.MORNING, "Morning")
    return box


def test_in_full_has_the_same_stories_whole_for_a_few_days(newsroom):
    box, sam = newsroom, newsroom.digest("Sam")
    box.run("run", "--once")
    assert heard(sam, "full.xml") == heard(sam) and not box.items("full.xml")
    with box.home.open() as db:
        whole = [(each.story.end - each.story.start) / 16000 for each in fates.of(db, 2, 1)]
    lengths = [each["endTime"] - each["startTime"] for each in sam.chapters(*sam.items("full.xml"))]
    assert lengths == pytest.approx(whole, abs=4)
    box.query("UPDATE editions SET kept_from = kept_from - 4 * 86400")
    box.run("run", "--once")
    assert (len(sam.items()), sam.items("full.xml"), list(sam.published.glob("*-full.*"))) == (1, [], [])


def test_a_feed_in_full_starts_with_the_edition_that_is_out(newsroom):
    newsroom.run("run", "--once", "--digest", "main")
    newsroom.run("set", "--in-full", "on")
    newsroom.run("run", "--once", "--digest", "main")
    assert heard(newsroom, "full.xml") == heard(newsroom) != []


def test_cutting_again_takes_played_and_waiting_stories_and_changes_no_fate(newsroom):
    box = newsroom
    box.run("run", "--once", "--digest", "main")
    with box.home.open() as db:
        add_sample(box, db, 1, sample.EVENING, "Evening", hours_ago=1)
    state = ("fates", "offers", "rounds")
    before = [box.query(f"SELECT * FROM {table}") for table in state]
    box.run("set", "Tapes", "--depth", "headline")
    box.run("again")
    played, again = heard(box)
    assert set(played) & set(again) and set(again) - set(played)
    assert [box.query(f"SELECT * FROM {table}") for table in state] == before
    assert "No news from that time" in box.run("again", "--hours", "0.1").stdout
    assert "minutes: must be" in box.run("again", "--minutes", "0", expect=2).stderr


@pytest.mark.parametrize("lost", ["nothing", "the database", "both copies"])
def test_a_backup_from_before_a_digest_was_added_keeps_every_address_and_repeats_nothing(box, news, lost):
    sam, old = box.digest("Sam"), box.folder / "old.db"
    box.configure([news.source | {"rolling": False}])
    news.add("Budget", short_item(1), hours_ago=3)
    box.run("run", "--once")
    box.run("backup", old)
    box.run("add-digest", "Sam")
    news.add("Vote", short_item(2), hours_ago=2)
    box.run("run", "--once", "--digest", "Sam")
    addresses = box.url, sam.url
    if lost == "both copies":
        shutil.rmtree(box.home.private)
    elif lost == "the database":
        box.home.database.unlink()
    box.run("restore", old)
    box.run("run", "--once")
    assert (box.url, sam.url) == addresses
    assert (heard(box), heard(sam)) == ([["Budget"], ["Vote"]], [["Vote", "Budget"]])


def test_a_restore_keeps_the_later_editions_of_a_digest_that_is_removed(newsroom):
    box, sam, old = newsroom, newsroom.digest("Sam"), newsroom.folder / "old.db"
    box.run("backup", old)
    box.run("run", "--once", "--digest", "Sam")
    before = heard(sam)
    box.run("remove-digest", "Sam")
    box.run("restore", old)
    box.run("add-digest", "Sam")
    assert heard(sam) == before != []
