import pytest

from tests.support.sso import Directory


@pytest.fixture
def directory(acme):
    return Directory(acme, acme.ada)
