import pytest

from tests.fakes.rest import FakeRest


@pytest.fixture
def rest():
    with FakeRest() as fake:
        yield fake
