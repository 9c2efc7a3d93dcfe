"""The page in real Chromium."""

import re
import shlex
import shutil
import subprocess
import time
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from bnsumd import sample
from bnsumd.edition.publish import refresh
from bnsumd.edition.rss import Entry
from bnsumd.span import RATE
from bnsumd.store import codec, digests, editions, recordings, search, sources
from bnsumd.web.editions import app_links
from tests.rigs.browser import PHONE, chromium
from tests.rigs.daemon import BNSUMD, Installation, free_port, wait_for
from tests.rigs.history import add_edition, add_recording, waiting_stories
from tests.rigs.http import Site
from tests.rigs.newsroom import SOURCES, add_sample, publish
from tests.rigs.nginx import nginx

PAGES = ("", "recordings", "recording-1", "sources", "search?q=bridge", "subscribe", "settings", "add")
MARKUP = """<img src=x onerror=alert(1)> "quoted' </title>&amp; {{ 7*7 }} <b>bold</b>"""
LISTENER = """
addEventListener("playing", ({ target }) => {
  window.began = [target.src.split("/").pop().split("#")[0], target.currentTime];
}, true);
window.remote = {};
const register = navigator.mediaSession?.setActionHandler.bind(navigator.mediaSession);
if (register)
  navigator.mediaSession.setActionHandler = (action, act) => register(action, (remote[action] = act));
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def context(browser):
    """One for the module, since a new one costs more than a test."""
    context = browser.new_context(
        viewport=PHONE, has_touch=True, permissions=["clipboard-read"], timezone_id="Asia/Tokyo"
    )
    context.add_init_script(LISTENER)
    yield context
    context.close()


@pytest.fixture
def visit(context, box):
    """Opens a page on a phone. Nothing may be fetched from elsewhere, refused by the policy, or thrown."""
    faults, page = [], context.new_page()
    page.on("request", lambda request: request.url.startswith(box.page) or faults.append(request.url))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(error))

    def visit(name=""):
        page.goto(box.page + name)
        return page

    yield visit
    for each in context.pages:
        each.close()
    context.clear_cookies()
    assert faults == []


def heard(page, action):
    """The file and the second at which sound next begins."""
    page.evaluate("window.began = null")
    action()
    file, second = wait_for(lambda: page.evaluate("window.began"), 30)
    return file, pytest.approx(second, abs=1.5)


def player(page, name):
    return page.get_by_role("region", name="Player").get_by_role("button", name=name, exact=True)


def tab(page, name):
    return page.get_by_role("navigation").get_by_role("link", name=name)


def position(page):
    return page.locator("audio").evaluate("audio => audio.currentTime")


def is_paused(page):
    return page.locator("audio").evaluate("audio => audio.paused")


@pytest.fixture
def edition(box):
    """The name of its audio, and where its chapters start."""
    (item,) = box.items()
    with box.home.open() as db:
        chapters = codec.load(Entry, editions.latest(db, 1).entry).chapters
    return box.audio(item).name, [each.start for each in chapters], [each.title for each in chapters]


def test_the_player_steps_through_the_stories_and_keeps_its_place(visit, edition):
    page, (file, starts, titles) = visit(), edition
    chapters = page.get_by_role("list", name="Chapters").locator("a.play")
    assert heard(page, chapters.nth(1).tap) == (file, starts[1])
    player(page, "Pause").tap()
    page.get_by_label("Position").fill(str(int(starts[1]) + 1))
    player(page, "Next story").tap()
    page.evaluate("remote.nexttrack({})")
    expect(chapters.nth(3)).to_have_attribute("aria-current", "true")
    assert page.evaluate("navigator.mediaSession.metadata.title") == titles[3]
    player(page, "Previous story").tap()
    expect(page.locator("#playing")).to_have_text(titles[2])
    page.get_by_title("Speed").tap()

    visit("sources")
    expect(page.locator("#playing")).to_have_text(titles[2])
    tab(page, "Recordings").tap()
    expect(page.get_by_role("heading", level=1)).to_have_text("Recordings")
    assert heard(page, lambda: page.keyboard.press(" ")) == (file, starts[2])
    assert page.locator("audio").evaluate("audio => audio.playbackRate") == 1.25
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sources")
    assert not is_paused(page)
    page.keyboard.press(" ")
    left = position(page)
    player(page, "Close the player").tap()
    assert heard(visit(), page.get_by_role("link", name="Resume at").tap) == (file, left)

    newer = page.context.new_page()
    newer.goto(page.url)
    assert heard(newer, newer.locator("a.play").nth(4).tap) == (file, starts[4])
    player(newer, "Pause").tap()
    newer.get_by_title("Speed").tap()
    newer.close()
    assert is_paused(page) and heard(page, player(page, "Play").tap) == (file, starts[4])
    assert page.locator("audio").evaluate("audio => audio.playbackRate") == 1.5


def test_a_full_story_plays_to_its_end_and_the_edition_goes_on(visit, box, edition):
    page, (file, starts, _) = visit(), edition
    chapters, whole = page.locator("a.play"), page.get_by_role("link", name="Full story")
    heard(page, chapters.first.tap)
    assert heard(page, whole.first.tap) == (whole.first.get_attribute("href"), 0)
    slider = page.get_by_label("Position").bounding_box()
    page.mouse.move(slider["x"] + 9, y := slider["y"] + 9)
    page.mouse.down()
    for beyond in (0, 9, -1, 20):
        page.mouse.move(slider["x"] + slider["width"] + beyond, y, steps=3)
    assert heard(page, page.mouse.up) == (file, starts[1])

    heard(page, whole.nth(1).tap)
    page.get_by_label("Position").fill(str(int(page.locator("audio").evaluate("a => a.duration")) - 1))
    wait_for(lambda: page.evaluate("window.began[0]") == file, 30)
    assert page.evaluate("window.began[1]") == pytest.approx(starts[2], abs=1.5)

    assert heard(page, lambda: chapters.nth(4).press(" ")) == (file, starts[4])
    page.keyboard.press(" ")
    left = position(page)
    heard(page, lambda: whole.last.press("Enter"))
    expect(player(page, "Back to the edition")).to_be_focused()
    assert heard(page, lambda: page.keyboard.press("Enter")) == (file, left)
    expect(whole.last).to_be_focused()

    with Site() as broadcaster:
        box.query("UPDATE recordings SET path = NULL, link = ?", broadcaster.serve("/story", "The story"))
        heard(visit(), chapters.first.tap)
        with page.expect_popup() as popup:
            page.get_by_role("link", name="Full story, about 5 s in").first.tap()
        popup.value.wait_for_load_state()
        assert is_paused(page) and "#" not in popup.value.url
        assert "referer" not in {name.lower() for name in broadcaster.requests[0].headers}


def test_play_works_again_after_a_lost_connection(visit, edition):
    page, (file, starts, _) = visit(), edition
    page.route("**/*.mp3", lambda route: route.abort("internetdisconnected"))
    page.locator("a.play").nth(2).tap()
    expect(page.locator("#playing")).to_have_text("The connection was lost. Press Play to go on.")
    page.unroute("**/*.mp3")
    assert heard(page, player(page, "Play").tap) == (file, starts[2])


def test_by_keyboard_alone_a_hit_plays_and_plays_again(visit):
    page = visit("search")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("divers piers\n")
    expect(page.locator("mark")).to_have_text(["Divers", "piers"])
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "none"
    for _ in ("the field", "its button", "the hit"):
        page.keyboard.press("Tab")
    file, second = heard(page, lambda: page.keyboard.press("Enter"))
    assert (int(file.split("-")[2]) / RATE, second) == (pytest.approx(39.24, abs=0.1), 0)
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    page.get_by_label("Position").fill("9")
    assert heard(page, lambda: page.locator("a.play").press("Enter")) == (file, 0)


def test_a_mark_moves_nothing_and_stops_nothing_even_on_a_double_tap(visit, box):
    with box.home.open() as db:
        id = add_sample(box, db, 1, sample.MORNING, "Waiting")
    visit(f"?key={box.key}")
    page = visit(f"recording-{id}")
    expect(page.get_by_role("button", name="Is not")).to_have_count(0)
    assert heard(page, page.locator(".timeline .lane").tap)[1] == 219 / 2
    drop = page.get_by_role("button", name="Drop").nth(2)
    drop.evaluate("button => button.scrollIntoView({block: 'center'})")
    before = drop.bounding_box()
    drop.dblclick()
    expect(page.get_by_role("button", pressed=True)).to_have_text(["Drop"])
    assert drop.bounding_box() == pytest.approx(before, abs=1)
    page.get_by_text("who spoke when").tap()
    page.get_by_role("button", name="Is not").nth(1).tap()
    expect(page.get_by_role("button", pressed=True)).to_have_text(["Drop", "Is not"])
    assert not is_paused(page) and len(box.query("SELECT * FROM marks")) == 1


def test_sources_and_settings_are_managed_in_place(visit, box):
    page = visit(f"?key={box.key}")
    expect(page.locator(".level")).to_have_text("Not listening")
    box.site.level = lambda source_id: -17.6
    expect(page.locator(".level")).to_have_text("-18 dB")
    page.get_by_text("Manage Coast FM").tap()
    top = page.get_by_label("Top stories only").filter(visible=True)
    top.fill("2")
    page.get_by_role("button", name="Up").tap()
    expect(page.locator("li h2")).to_have_text(["Harbour Radio", "Coast FM", "Valley Tonight"])
    top.focus()
    with box.home.open() as db:
        sources.failed(db, 1, "it does not answer", 0)
    expect(page.get_by_text("Failing")).to_be_visible()
    expect(top).to_be_focused()
    expect(top).to_have_value("2")

    tab(page, "Settings").tap()
    expect(page.get_by_label("Mute")).to_be_visible()
    page.go_back()
    expect(top).to_have_value("2")
    page.go_forward()
    page.get_by_text("Cut it again").tap()
    page.get_by_label("The last hours").fill("soon")
    page.get_by_role("button", name="Cut it").tap()
    expect(page.locator("#cutting label .problem")).to_contain_text("Must be a number")
    expect(page.get_by_label("The last hours")).to_have_value("soon")
    page.get_by_label("The last hours").fill("12")
    page.wait_for_timeout(500)  # a second press before then counts as a double tap
    page.get_by_role("button", name="Cut it").tap()
    expect(page.locator(".problem")).to_have_count(0)
    for label, typed in {"Edition times": "25:00", "Minutes, at most": "lots", "Mute": "golf"}.items():
        page.get_by_label(label).fill(typed)
    page.get_by_role("button", name="Save").tap()
    expect(page.locator("label .problem")).to_contain_text(["25:00", "Must be a number"])
    expect(page.locator(".problem").first).to_be_in_viewport()
    page.get_by_label("Edition times").fill("7am")
    page.get_by_label("Minutes, at most").fill("7,5")
    page.get_by_role("button", name="Pause everything").tap()
    # The answer moves the next button, and a tap in that instant would miss it.
    expect(page.get_by_role("button", name="Resume everything")).to_be_visible()
    page.get_by_role("button", name="Use this browser’s time zone, Asia/Tokyo").tap()
    expect(page.locator("#next-edition")).to_contain_text("JST")
    page.get_by_role("button", name="Save").tap()
    expect(page.get_by_label("Edition times")).to_have_value("07:00")
    digest = box.config.digest
    assert (digest.minutes, digest.mute, digest.timezone) == (7.5, ("golf",), "Asia/Tokyo")

    visit("subscribe").get_by_role("button", name="Copy").tap()
    assert page.evaluate("navigator.clipboard.readText()") == box.url


def test_an_open_page_shows_a_new_edition_while_the_old_plays_on_and_then_a_rotation(visit, box):
    page = visit()
    heard(page, page.locator("a.play").first.tap)
    with box.home.open() as db:
        add_recording(box.home, db, 1, time.time())
        add_edition(box.home, db, time.time())
        expect(page.get_by_role("link", name="Older edition")).to_be_visible()
        assert not is_paused(page)
        digests.rotate_secrets(db, 1)
        refresh(box.config, box.home, db)
    expect(page.get_by_role("alert")).to_contain_text("it has been replaced")


def test_the_browser_hands_each_app_its_link_unchanged(visit):
    links = [
        link
        for address in ("http://192.168.1.20:8470/t/feed.xml", "https://example.org:8443/t/feed.xml")
        for apps in app_links(address).values()
        for link in apps.values()
    ]
    assert visit("search").evaluate("links => links.map(link => new URL(link).href)", links) == links


def test_behind_nginx_with_tls_an_owner_unlocks_asks_for_an_edition_and_shares(browser, original, tmp_path):
    port = free_port()
    origin, listed = f"https://127.0.0.1:{port}", SOURCES[:2]
    box = Installation(tmp_path, listed, server={"public_url": origin})
    shutil.copytree(original.home.root, box.home.root)
    with box.home.open() as db:
        db.execute("DELETE FROM recordings")
        add_sample(box, db, 1, sample.EVENING, "Just in")
        address, key = f"{origin}/{digests.get(db, 1).token}/", digests.get(db, 1).owner_key
    with (
        nginx(tmp_path, port, box.port) as client,
        box.running(),
        browser.new_context(viewport=PHONE, ignore_https_errors=True) as context,
    ):
        cover = re.search(r'<itunes:image href="(.*?)"', client.get(f"{address}feed.xml").text)[1]
        assert cover.startswith(origin)
        assert client.get(cover, headers={"Range": "bytes=0-9"}).status_code == 206
        assert [client.get(f"{origin}/{path}").status_code for path in ("metrics", "healthz")] == [404, 404]

        page = context.new_page()
        page.goto(f"{address}settings")
        page.get_by_label("The owner’s link or key").fill(f"{address}?key={key}")
        page.get_by_role("button", name="Unlock").click()
        page.get_by_role("button", name="Make an edition now").click()
        expect(page.get_by_role("link", name="Open it")).to_be_visible(timeout=120_000)
        (cookie,) = (each for each in context.cookies() if each["value"] == key)
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (
            True,
            True,
            urlsplit(address).path[:-1],
        )

        box.configure(listed)
        local = address.replace(origin, box.origin)
        wait_for(
            lambda: (
                "cannot reach this address" in (text := client.get(f"{local}subscribe").text)
                and origin not in text
            )
        )
        page.goto(f"{local}subscribe")
        advised = shlex.split(page.locator(".command").inner_text())
        printed = subprocess.run([*BNSUMD, *advised[1:]], capture_output=True, text=True, check=True).stdout
        shared = re.search(r"http://\S+/feed.xml", printed)[0]
        wait_for(lambda: answers(client, shared))
        page.reload()
        expect(page.locator("#address")).to_have_text(shared)


def answers(client, address):
    with suppress(httpx.TransportError):
        return client.get(address).is_success


def test_markup_stays_text_and_long_words_fit_a_phone(visit, box):
    listed = [SOURCES[0] | {"name": "<b>Harbour</b>"}]
    box.configure(listed, digest={"title": MARKUP})
    box.site.config = box.config
    with box.home.open() as db:
        id = add_sample(box, db, 1, sample.EVENING, f"{MARKUP} {'w' * 90}")
        recordings.update(db, id, link="javascript:alert(1)")
        db.execute("UPDATE stories SET title = ?1, text = 'so ' || ?1 WHERE recording_id = ?2", (MARKUP, id))
        search.index(db, id, waiting_stories(db)[id], None)
        sources.failed(db, 1, MARKUP, 0)
        publish(box, db)
    page = visit(f"?key={box.key}")
    page.set_viewport_size({"width": 320, "height": 640})
    for name in ("", "recordings", f"recording-{id}", "sources", "search?q=<b>bold</b>"):
        visit(name)
        assert MARKUP in page.locator("main").text_content()
        assert (
            page.locator("img[src=x], b:text-is('bold'), b:text-is('Harbour'), [href^=javascript]").count()
            == 0
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def lightness(colour):
    shares = [int(channel) / 255 for channel in re.findall(r"\d+", colour)[:3]]
    return sum(
        weight * ((share + 0.055) / 1.055) ** 2.4
        for weight, share in zip((0.2126, 0.7152, 0.0722), shares, strict=True)
    )


def test_every_page_is_legible_on_a_phone_with_named_controls_that_fit_a_thumb(visit, box):
    page = visit(f"?key={box.key}")
    for name in PAGES:
        visit(name).evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            paper = lightness(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert (paper < 0.5) == (scheme == "dark")
            inks = page.locator("h1, h2, main p, span.tag, a:not(.primary)").evaluate_all(
                "all => all.map(e => getComputedStyle(e).color)"
            )
            for ink in map(lightness, set(inks)):
                assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        controls = page.locator("button, .button, a.play, nav a, summary, main :is(input, select)").filter(
            visible=True
        )
        assert min(controls.evaluate_all("all => all.map(e => e.getBoundingClientRect().height)")) >= 40
        nameless = r"- (?:link|button|textbox|searchbox|combobox):?$"
        assert not re.findall(nameless, page.locator("body").aria_snapshot(), re.M)
