import pytest

from tests.support.oauth import OAuthClient


@pytest.fixture
def app(acme):
    return OAuthClient(acme)
