"""The demo's organisations, people and agents. All are made up."""

from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import transaction

from people.actions.agents import create_agent
from people.actions.delegations import create_delegation
from people.actions.grants import give_grant
from people.actions.language_models import create_model
from people.actions.organisations import found_organisation
from people.actions.people import add_person
from people.actions.teams import create_team
from people.actions.tokens import create_agent_token, create_person_token
from people.models import Agent, LanguageModel, Organisation, Person, Role, Scope, Team, User
from people.principal import Principal
from people.scope import tenant_scope

PEOPLE = {"acme": ["ada", "max", "alice", "ben", "sam"], "globex": ["gus"]}
AGENTS = {"acme": ["sales-assistant"], "globex": ["assistant"]}
OPERATOR_EMAIL = "operator@patchbay.example"

_OPERATOR, _DOOR = "demo", "cli"
MODEL = "Sample model"


def email_of(name: str, organisation: str) -> str:
    return f"{name}@{organisation}.example"


def operator_of(organisation: Organisation) -> Principal:
    return Principal.of_operator(organisation, _OPERATOR, _DOOR)


@transaction.atomic
def seed_people() -> None:
    acme = found_organisation("Acme", operator=_OPERATOR, door=_DOOR)
    sales, support = create_team(by=acme, name="Sales"), create_team(by=acme, name="Support")
    _add("ada", acme, role=Role.ADMIN)
    give_grant(_add("max", acme, teams=[sales]), sales, by=acme)
    _add("alice", acme, teams=[sales])
    _add("ben", acme, teams=[sales])
    _add("sam", acme, teams=[support])
    add_agent("Sales assistant", acme, sales)

    globex = found_organisation("Globex", operator=_OPERATOR, door=_DOOR)
    _add("gus", globex, role=Role.ADMIN)
    add_agent("Assistant", globex)

    User.objects.create_superuser(OPERATOR_EMAIL)


def set_password(password: str) -> None:
    emails = [email_of(name, organisation) for organisation, names in PEOPLE.items() for name in names]
    User.objects.filter(email__in=[*emails, OPERATOR_EMAIL]).update(password=make_password(password))


@transaction.atomic
def issue_tokens() -> dict[str, Any]:
    """New tokens for those of the cast who are still there."""
    issued = {}
    for organisation in Organisation.objects.filter(slug__in=PEOPLE).order_by("slug"):
        with tenant_scope(organisation.pk):
            issued[organisation.slug] = _issue_in(organisation.slug, operator_of(organisation))
    return issued


def _issue_in(slug: str, by: Principal) -> dict[str, Any]:
    people = {}
    for name in PEOPLE[slug]:
        if person := Person.objects.filter(Person.ACTIVE, email=email_of(name, slug)).first():
            token = create_person_token("Demo", by=by, person=person, scopes=Scope.values)
            people[name] = {"email": person.email, "token": token.text}
    agents = {
        agent.slug: {"token": create_agent_token("Demo", agent, by=by).text}
        for agent in Agent.objects.filter(slug__in=AGENTS[slug])
    }
    return {"people": people, "agents": agents}


def _add(name: str, by: Principal, **fields: Any) -> Person:
    user = User.objects.create_user(email_of(name, by.organisation.slug))
    return add_person(user, by=by, name=name.title(), **fields)


def add_agent(name: str, by: Principal, team: Team | None = None) -> Agent:
    with tenant_scope(by.organisation.pk):
        model = LanguageModel.objects.filter(name=MODEL).first()
    model = model or create_model(by=by, name=MODEL, clearance="restricted")
    agent = create_agent(by=by, name=name, team=team, model=model)
    create_delegation(agent, by=by, everybody=True)
    return agent
