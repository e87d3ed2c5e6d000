import pytest

from connectors.upstream import loop
from connectors.upstream.sources import close_all
from tests.fakes import network
from tests.fakes.mcp import FakeMcp


@pytest.fixture(autouse=True)
def _clean_wire(caplog):
    network.reset()
    yield
    loop.run(close_all())
    network.reset()
    ours = [record for record in caplog.get_records("call") if record.name.startswith("connectors.upstream")]
    assert not ours, "The source met an error that it did not expect."


@pytest.fixture
def start_fake():
    fakes = []

    def start(*args, server=None, **options):
        fakes.append(FakeMcp(*args, **options).start(**server or {}))
        return fakes[-1]

    yield start
    loop.run(close_all())
    for fake in fakes:
        fake.stop()


@pytest.fixture
def fake(start_fake):
    return start_fake()
