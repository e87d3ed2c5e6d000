import pytest

from connectors.demo.fakes.google.app import FakeGoogle
from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME
from connectors.upstream import loop
from connectors.upstream.google import session
from tests.connectors.upstream.google import contract
from tests.connectors.upstream.google.desk import Desk
from tests.connectors.upstream.google.office import Office
from tests.fakes import network
from tests.fakes.server import serve


class _Slot:
    """One server for all tests, and a new fake behind it for each."""

    async def __call__(self, scope, receive, send):
        await self.fake(scope, receive, send)


@pytest.fixture(scope="package")
def _served():
    slot = _Slot()
    with serve(slot) as server:
        yield slot, server.url


@pytest.fixture
def fake(_served):
    slot, url = _served
    slot.fake = FakeGoogle()
    slot.fake.url = url
    return slot.fake


@pytest.fixture
def alice(fake):
    return fake.accounts[ALICE]


@pytest.fixture
def desk(fake, monkeypatch, caplog):
    """Alice with her work account. Afterwards, every request is held against the real Discovery documents."""
    contract.documents()
    network.install()
    monkeypatch.setattr(session, "FIRST_WAIT_SECONDS", 0.001)
    desk = Desk(fake, fake.url)
    desk.token = desk.connect("work", ALICE)
    yield desk
    loop.run(desk.source.close())
    network.reset()
    for request in fake.requests:
        if not request.url.startswith("tasks."):  # The demo's added API has no real document here.
            contract.check(request, scopes=not desk.lacks_scopes)
    assert not [record for record in caplog.get_records("call") if record.name.startswith("connectors.upstream")]


@pytest.fixture
def office(acme, fake):
    """Alice has connected her work and home accounts."""
    office = Office(acme, fake, escape_hatch=True)
    office.connect(ALICE, "work")
    office.connect(ALICE_HOME, "home")
    return office
