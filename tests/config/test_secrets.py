from urllib.parse import quote

import pytest

from bnsumd.config import Source
from bnsumd.config.secrets import domain_of, publishable, redact, scrub, server_name


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("GET https://me:p@ss@news.test:8/a/s3cret.xml?k=1 failed", "GET https://news.test:8/… failed"),
        ("HTTP://news.test?s3cret and http://[::1]/s3cret", "HTTP://news.test/… and http://[::1]/…"),
        ("http://news.test/ is up", "http://news.test/ is up"),
    ],
)
def test_logs_show_only_hosts(text, shown):
    assert redact(text) == shown


PRIVATE = [
    {"feed": "https://news.test/feed.xml", "username": "me", "password": "opensesame"},
    {"feed": "https://me:opensesame@news.test/feed.xml"},
    {"feed": "https://news.test/feed.xml?k=opensesame"},
    {"feed": "https://news.test/private/opensesame/feed.xml"},
    {"feed": "https://news.test/opensesame.xml", "private": True},
]


@pytest.mark.parametrize("keys", PRIVATE)
def test_a_private_feed_gives_only_plain_pages(keys):
    source = Source(name="A", **keys)
    assert publishable("https://news.test/episodes/floods", source) == "https://news.test/episodes/floods"
    assert publishable("https://cdn.test/floods.mp3", source, audio=True) is None
    for link in ("opensesame/floods", "floods?k=1", "9f8e7d6c5b/floods", "floods#opensesame"):
        assert publishable(f"https://news.test/{link}", source) is None


@pytest.mark.parametrize(
    "token",
    ["a81bc07e", "OPENSESAME", "aZkQeLoPu", "a-b_c81bc07e", "opensesame", "correct-horse-battery", "481516"],
)
def test_what_may_be_a_token_in_a_feeds_path_is_never_repeated(token):
    source = Source(name="A", feed=f"https://news.test/{token}/feed.xml")
    assert publishable(f"https://news.test/{token}/floods", source) is None
    for link in (
        f"cdn.test/floods-{token}.mp3",
        f"{token}.cdn.test/a.mp3",
        "cdn.test/9f8e7d6c/a.mp3",
        "cdn.test/a?u=me",
    ):
        assert publishable(f"https://{link}", source, audio=True) is None
    assert publishable(page := "https://news.test/programmes/w172z9x", source) == page


def test_a_token_in_a_feeds_host_is_never_repeated():
    source = Source(name="A", feed="https://a81bc07ea81bc07e.news.test/feed.xml")
    assert publishable("https://a81bc07ea81bc07e.news.test/floods", source) is None


def test_a_public_feed_gives_its_links_unless_they_hold_a_login_or_a_signature():
    source = Source(name="A", feed="https://news.test/podcasts/world-2027.xml")
    assert publishable(url := "https://cdn.test/9f8e7d6c.mp3?updated=1", source, audio=True) == url
    for url in ("https://me:pw@cdn.test/a", "https://cdn.test/a?token=x", "https://cdn.test/a?Signature=x"):
        assert publishable(url, source, audio=True) is None
    assert publishable("javascript:alert(1)", source) is None


@pytest.mark.parametrize("keys", [{"name": "Harbour Report"}, {"name": "A", "private": False}])
def test_a_feeds_path_is_no_secret_if_it_is_the_sources_name_or_the_user_says_so(keys):
    source = Source(feed="https://news.test/podcasts/harbour-report/feed.xml", **keys)
    url = "https://news.test/podcasts/harbour-report/9f8e7d6c.mp3"
    assert publishable(url, source, audio=True) == url


@pytest.mark.parametrize(
    "host", ["opensesame.news.test", "s3cr3t.feeds.news.co.uk", "opensesame.localhost", "a81bc07e.test"]
)
def test_a_token_in_a_host_is_in_no_message(host):
    source, token = Source(name="Harbour", feed=f"https://{host}/feed.xml"), host.partition(".")[0]
    assert server_name(host, source) == 'the server of "Harbour"'
    assert server_name(f"{token}.cdn.example", source) == "a server at cdn.example"
    assert server_name("dts.tracker.example", source) == "dts.tracker.example"
    assert token not in redact(f"GET https://{host}:8/feed.xml") + domain_of(source.feed)
    assert publishable(f"https://{host}/floods", source) is None


@pytest.mark.parametrize("keys", [*PRIVATE, {"feed": "https://opensesame.news.test/"}])
def test_a_title_does_not_repeat_the_feeds_address(keys):
    source = Source(name="A", **keys)
    secret = source.feed if "opensesame" in source.feed else "https://me:opensesame@news.test/feed.xml"
    for written in (secret, f"({secret})", secret.partition("//")[2], quote(secret, safe="")):
        title = scrub(f"Your feed: {written} 洪水", source)
        assert "opensesame" not in title
        assert title.startswith("Your feed: ") and title.endswith(" 洪水")
    plain = "U.S. floods, 10.30 a.m.: more at https://news.test/floods"
    assert scrub(plain, source) == plain


def test_a_token_on_its_own_is_taken_out_of_a_title():
    source = Source(name="A", feed="https://news.test/harbour/a81bc07e.xml")
    assert scrub("Harbour news for #a81bc07e", source) == "Harbour news for …"
    assert scrub("FOR A81BC07E", source) == "FOR …"
    assert scrub("At news.test/f?t=abc", Source(name="A", feed="https://news.test/f?t=abc")) == "At …"
