import pytest

from tests.fakes.models import FakeOpenAi
from tests.support.connectors import add_connector
from tests.support.models import connect_model

HELD = ["search_leads", "get_report", "update_lead", "whisper"]


@pytest.fixture
def model(acme):
    with FakeOpenAi() as fake:
        fake.row = connect_model(acme, fake, agents=[acme.agent])
        yield fake


@pytest.fixture
def crm(acme, fake_crm):
    fake_crm.connector = add_connector(acme, fake_crm.url, tools=HELD, acting_for=True, label="confidential")
    return fake_crm


@pytest.fixture
def alice(acme):
    return acme.session(acme.alice)
