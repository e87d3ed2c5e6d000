"""Sample people for tests. Each test gets organisations of its own, so nothing is cleaned up between tests."""

from time import time

import httpx
from django.conf import settings
from django.db import transaction
from django.test import Client

from audit.models import Event
from connectors.broker.calls import outcome_queue
from connectors.upstream import loop
from people.models import Delegation, Grant, Membership, Person, User
from people.principal import Principal
from people.scope import tenant_scope
from tests.support.factories import (
    AgentFactory,
    OrganisationFactory,
    PersonFactory,
    TeamFactory,
    UserFactory,
    make_token,
)

CSRF_TOKEN = "c" * 32


def let_outcomes_land():
    """A test that reads the database goes around the server, which would have waited for them."""
    loop.run(outcome_queue.flush_outcomes())


class Tenant:
    """One organisation, and real HTTP clients for the people in it."""

    def __init__(self, name, url):
        self.organisation = OrganisationFactory(name=name)
        self.url = url
        self._clients = []

    def scope(self):
        """For arranging and checking rows. Requests run in the server's threads, outside it."""
        return tenant_scope(self.organisation.pk)

    def email_of(self, name):
        return f"{name.lower()}@{self.organisation.slug}.example"

    @transaction.atomic(savepoint=False)
    def add_person(self, name, *, teams=(), **fields):
        user = UserFactory(email=self.email_of(name))
        with self.scope():
            person = PersonFactory(user=user, name=name, **fields)
            if teams:
                person.teams.add(*teams)
        return person

    def principal(self, person):
        return Principal.of_person(person, "web", signed_in=True, recently=True)

    def client(self, token=None, **options):
        client = httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=False, **options)
        if token:
            client.headers["Authorization"] = f"Bearer {token}"
        self._clients.append(client)
        return client

    def token_client(self, kind, **fields):
        """A client with a new token, whose row is `client.token`."""
        with self.scope():
            token, text = make_token(kind, **fields)
        client = self.client(text)
        client.token = token
        return client

    def api(self, person, scopes=("ask", "manage"), **fields):
        return self.token_client("person", person=person, scopes=list(scopes), **fields)

    def session(self, person, *, recent=True):
        """A signed-in browser: cookies and the CSRF header. It does not follow redirects."""
        browser = Client()
        browser.force_login(person.user)
        session = browser.session
        session["organisation"] = person.organisation_id
        session["account_authentication_methods"] = [{"method": "password", "at": time() - (0 if recent else 86400)}]
        session["account_authentication_methods_user"] = person.user_id
        session.save()
        client = self.client(headers={"X-CSRFToken": CSRF_TOKEN})
        for name, value in {settings.SESSION_COOKIE_NAME: session.session_key, "csrftoken": CSRF_TOKEN}.items():
            client.cookies.set(name, value, domain="127.0.0.1")
        return client

    def events(self, type=None, **filters):
        """Oldest first."""
        let_outcomes_land()
        events = Event.objects.of(self.organisation.pk).filter(**filters).order_by("id")
        return list(events.filter(type=type) if type else events)

    def close(self):
        for client in self._clients:
            client.close()


class Acme(Tenant):
    @transaction.atomic
    def __init__(self, url):
        super().__init__("Acme", url)
        with self.scope():
            self.sales, self.support = TeamFactory(name="Sales"), TeamFactory(name="Support")
            self.agent = AgentFactory(name="Sales assistant", team=self.sales, open_to_anyone=False)
            self.delegation = Delegation.objects.create(agent=self.agent)
            # In bulk, because most tests pay for these rows.
            roles = {"Ada": "admin", "Max": "member", "Alice": "member", "Ben": "member", "Sam": "member"}
            users = User.objects.bulk_create(UserFactory.build(email=self.email_of(name)) for name in roles)
            self.ada, self.max, self.alice, self.ben, self.sam = Person.objects.bulk_create(
                Person(user=user, email=user.email, name=name, role=roles[name])
                for name, user in zip(roles, users, strict=True)
            )
            teams = {self.max: self.sales, self.alice: self.sales, self.ben: self.sales, self.sam: self.support}
            Membership.objects.bulk_create(Membership(person=person, team=team) for person, team in teams.items())
            Grant.objects.create(person=self.max, team=self.sales)


class Globex(Tenant):
    @transaction.atomic
    def __init__(self, url):
        super().__init__("Globex", url)
        self.gus = self.add_person("Gus", role="admin")
        with self.scope():
            self.agent = AgentFactory(name="Assistant")
