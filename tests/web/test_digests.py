"""What each digest's address shows, and who may change what."""

import httpx
import pytest

from bnsumd import manage, sample
from bnsumd.store import digests, requests
from tests.rigs.forms import buttons, press
from tests.rigs.history import marks_on
from tests.rigs.newsroom import SECRET, add_sample, publish


@pytest.fixture
def sam(owner):
    """An unlocked client of a digest that takes only Valley Tonight, whose recording is number 2."""
    press(owner.client, "digests", "Add it", name="Sam", source=["Valley Tonight"])
    with owner.home.open() as db:
        publish(owner, db, 2)
        record = digests.get(db, 2)
    with httpx.Client(base_url=f"{owner.origin}/{record.token}/", follow_redirects=True) as client:
        assert client.get(f"?key={owner.key}").status_code == 403
        assert "unlocked" in client.get(f"?key={record.owner_key}").text
        yield client


def test_an_address_shows_nothing_of_another_digest(owner, sam):
    (first,) = owner.items()
    hidden = ("Harbour Radio", "Coast FM", "The morning news", SECRET, owner.published.name, "My news")
    pages = ("", "editions", "recordings", "recordings?source=1", "recording-2", "sources", "settings", "add")
    for page in (*pages, "search?q=the", "subscribe", "feed.xml"):
        answer = sam.get(page)
        assert answer.status_code == 200 and not [each for each in hidden if each in answer.text], page
    assert "recording-2" in sam.get("search?q=the").text
    for page in (
        "edition-1",
        "recording-1",
        "labels-1",
        "audio-1",
        "sound-1-0-16000",
        owner.audio(first).name,
    ):
        assert (owner.client.get(page).status_code, sam.get(page).status_code) == (200, 404), page
    assert sam.get("digests").status_code == httpx.get(f"{owner.page}digests").status_code == 403
    assert sam.base_url.path.strip("/") in owner.client.get("digests").text


def test_a_listener_changes_only_their_own(owner, sam):
    press(sam, "settings", "Save", minutes="3")
    press(sam, "recording-2", "Label as drop")
    press(sam, "settings", "Pause everything")
    assert [(each.minutes, each.paused) for each in owner.config.digests] == [(15, False), (3, True)]
    with owner.home.open() as db:
        assert (marks_on(db, 2), marks_on(db, 2, digest=2)) == ([], [False])
    page = sam.get("sources")
    assert "valley.xml" not in page.text and not buttons(page, "Pause")
    proof = buttons(page, "Remove it")[0]["action"].partition("?")[2].partition("&")[0]
    for action, status in (
        ("source-pause?source=Valley+Tonight&", 403),
        ("source-remove?source=Harbour+Radio&", 409),
        ("try-1?", 404),
        ("digest-add?", 403),
        ("digest-sources?digest=Sam&", 403),
    ):
        assert sam.post(action + proof, data={"which": "all", "name": "X"}).status_code == status, action
    assert "valley.xml" not in sam.get(f"export?{proof}").text
    press(sam, page, "Remove it")
    assert len(owner.config.sources) == 3 and owner.config.digests[1].sources == ()


def test_the_first_owner_chooses_sources_and_removes(owner, sam):
    assert press(owner.client, "digests", "Add it", name="sam").status_code == 422
    press(owner.client, "digests", "Save", 1, source=["Harbour Radio"])
    assert sam.get("recording-1").status_code == 200
    manage.set_source(owner.path, "Harbour Radio", {"name": "Quay"})
    assert owner.config.digests[1].sources == ("Quay",)
    press(owner.client, "digests", "Save", 1, source=[])
    assert sam.get("recording-1").status_code == 404
    press(owner.client, "digests", "Remove it")
    assert {sam.get(page).status_code for page in ("", "feed.xml")} == {404}


def test_a_source_that_no_digest_takes_is_said_to_be_unused(owner, sam):
    press(owner.client, "digests", "Save", source=["Harbour Radio"])
    assert owner.config.digest.without == ("Valley Tonight", "Coast FM")
    assert "No digest takes Coast FM," in owner.client.get("sources").text
    assert "Coast FM" not in sam.get("sources").text
    said = owner.run("status").stdout
    assert "unused, 0 stories waiting\n  no digest takes it" in said and "paused" not in said


def test_the_page_asks_for_a_new_cut_and_offers_the_feed_in_full(owner):
    page = press(owner.client, "", "Cut it", minutes="2,5").text
    assert "being cut again" in page and "being made" not in page
    for name in ("", "sources", "settings"):
        refused = press(owner.client, name, "Cut it", hours="soon", minutes="900")
        assert refused.status_code == 422 and refused.text.count('aria-invalid="true"') == 2
        assert buttons(refused, "Cut it")[0]["fields"] == {"hours": "soon", "minutes": "900"}
        assert "from 0.25 to 600" in refused.text
    with owner.home.open() as db:
        assert [each.again for each in requests.waiting(db)] == [requests.Again(24, 2.5)]
    assert owner.client.get("full.xml").status_code == 404
    press(owner.client, "settings", "Save", in_full="true")
    assert "full.xml" in owner.client.get("subscribe?full").text
    assert "My news: in full" in owner.client.get("full.xml").text


def test_a_paused_digest_promises_only_the_stories_that_it_will_keep(owner, sam):
    with owner.home.open() as db:
        outline = f"recording-{add_sample(owner, db, 2, sample.MORNING, 'Late')}"
    press(sam, "settings", "Pause everything")
    page = press(sam, outline, "Keep").text
    assert (page.count("waits until editions are resumed"), page.count("unless you keep it")) == (1, 4)
    assert "unless you keep it" not in owner.client.get(outline).text


def test_news_from_before_a_digest_took_its_source_is_not_said_to_have_no_stories(owner, sam):
    with owner.home.open() as db:
        outline = f"recording-{add_sample(owner, db, 1, sample.EVENING, 'Old', hours_ago=40)}"
    press(owner.client, "digests", "Save", 1, source=["Harbour Radio"])
    for page in (sam.get("recordings").text, sam.get(outline).text):
        assert "passed over" in page.lower() and "No stories" not in page and "0 stories" not in page


def test_a_source_moves_past_its_neighbour_in_this_digest(owner, sam):
    press(owner.client, "digests", "Save", source=["Harbour Radio", "Coast FM"], which="ticked")
    press(owner.client, "sources", "Up", 1)
    assert [each.name for each in owner.config.sources] == ["Coast FM", "Harbour Radio", "Valley Tonight"]
