import pytest

from tests.rigs.daemon import Installation
from tests.rigs.http import Site
from tests.rigs.podcast import Podcast


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def news(site):
    return Podcast(site, "news")


@pytest.fixture
def box(tmp_path, news):
    return Installation(tmp_path, [news.source])
