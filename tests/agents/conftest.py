import pytest

from tests.dashboard.site import Site, settings


@pytest.fixture
def site(github, make_bot):
    return Site(make_bot(**settings(github)))
