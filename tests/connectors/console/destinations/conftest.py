from datetime import timedelta

import pytest
import time_machine
from django.core import mail
from django.utils import timezone

from tests.connectors.broker.calls.conftest import crm, fake, run  # noqa: F401
from tests.fakes.destinations import Webhook


@pytest.fixture
def ada(acme):
    return acme.session(acme.ada)


@pytest.fixture
def hook():
    with Webhook() as receiver:
        yield receiver


@pytest.fixture
def outbox(settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    mail.outbox = []
    return mail.outbox


@pytest.fixture
def later():
    """Stops the clock, and moves it on."""
    with time_machine.travel(timezone.now(), tick=False) as clock:
        yield lambda **span: clock.shift(timedelta(**span))
