import pytest

from tests.rigs.http import Site


@pytest.fixture
def site():
    with Site() as site:
        yield site
