"""Runs in a process of its own, on the cluster's database: sets the scene, and reads the record."""

from collections import defaultdict
from types import SimpleNamespace

from django.conf import settings
from django.utils import timezone

from audit import chain
from audit.models import Event
from audit.writer import digest
from connectors.broker.models import Call
from connectors.console.destinations import actions, tasks
from people.scope import all_tenants
from people.tasks import queue
from tests.benchmarks.record import fill
from tests.support.cast import Acme
from tests.support.connectors import add_connector
from tests.support.destinations import due_in, end_waits
from vault.secret import Secret


def new_acme(fake_url):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    acme = Acme("http://127.0.0.1")
    connector = add_connector(acme, fake_url, acting_for=True)
    add_connector(acme, fake_url, name="Metered", tools=["search"], hourly_limit=10)
    people = {person.name.lower(): person for person in (acme.ada, acme.max, acme.alice, acme.ben)}
    credentials = {}
    for name, person in people.items():
        session = acme.session(person)
        cookies = "; ".join(f"{name}={value}" for name, value in session.cookies.items())
        credentials[name, "session"] = {"Cookie": cookies, "X-CSRFToken": session.headers["X-CSRFToken"]}
        credentials[name, "token"] = {"Authorization": acme.api(person).headers["Authorization"]}
    acme.close()
    rows = {"toolset": connector.toolset, "delegation": acme.delegation, "model": acme.agent.model, **people}
    rows.update(organisation=acme.organisation, sales=acme.sales, support=acme.support)
    return SimpleNamespace(**{name: row.pk for name, row in rows.items()}), credentials


def sent_calls(organisation_id):
    """By call id, the events of each call that was to be sent: (type, outcome, digest of its arguments)."""
    events = Event.objects.of(organisation_id).filter(type__in=["connector_call_started", "connector_called"])
    calls = defaultdict(list)
    for event in sorted(events, key=lambda event: event.type):
        calls[event.data["call"]].append((event.type, event.outcome, event.data["arguments_digest"]))
    return dict(calls)


def digests(organisation_id, arguments):
    return [digest(organisation_id, each) for each in arguments]


def redis_prefix():
    return settings.REDIS_PREFIX


def make_overdue(call_id):
    with all_tenants():
        Call.objects.filter(pk=call_id).update(deadline=timezone.now())


def new_destination(address, events):
    """An organisation whose events go to a signed webhook: its id, the secret, and every event's id."""
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    acme = Acme("http://127.0.0.1")
    id, chosen = acme.organisation.pk, {"name": "Hook", "kind": "webhook", "sends": ["events"]}
    saved = actions.create_destination(by=acme.principal(acme.ada), address=Secret(address), **chosen)
    fill(id, events)
    chain.catch_up(id)
    return id, saved.made_key.reveal(), list(Event.objects.of(id).values_list("pk", flat=True))


def race_for_feeds(organisation_id, here=False):
    """Ends leases and waits, and offers each feed twice: to the workers, or `here` to this process."""
    end_waits(organisation_id)
    for feed_id in 2 * due_in(organisation_id):
        if here:
            tasks.push_feed(organisation_id, feed_id)
        else:
            queue(tasks.push_feed, organisation_id, feed_id)
