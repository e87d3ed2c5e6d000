"""What lists and the wizard show of connectors, in a fixed number of queries."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from connectors.registry.kinds import ToolState
from connectors.registry.models import Connector, KeyFormat, KeyMode, Tool, ToolChange
from connectors.registry.oauth.clients import has_client_secret
from people.models import Person
from vault.models import Key


@dataclass(frozen=True, slots=True)
class ConnectorOverview:
    tools: int
    tools_in_use: int
    agents: list[str]
    """The slugs of the agents that hold one of its toolsets."""
    company_key: Key | None
    people_with_key: int
    waiting: int
    """Changes to its tools that wait for a decision."""


def overviews(connectors: Iterable[Connector]) -> dict[str, ConnectorOverview]:
    """By connector id."""
    ids = [connector.pk for connector in connectors]
    listed = Tool.objects.filter(connector_id__in=ids).exclude(state=ToolState.GONE)
    keys = Key.objects.filter(connector_id__in=ids).defer("sealed")
    tools, in_use = _counts(listed), _counts(listed.filter(on=True, state=ToolState.OK))
    people = _counts(keys.filter(person__isnull=False, works=True), of="person")
    waiting = _counts(ToolChange.objects.filter(connector_id__in=ids, waits=True))
    company = {key.connector_id: key for key in keys.filter(person=None)}
    agents = defaultdict(set)
    given = Connector.objects.filter(pk__in=ids, toolsets__gifts__isnull=False)
    for pk, slug in given.values_list("pk", "toolsets__gifts__agent__slug"):
        agents[pk].add(slug)
    return {
        pk: ConnectorOverview(tools[pk], in_use[pk], sorted(agents[pk]), company.get(pk), people[pk], waiting[pk])
        for pk in ids
    }


def answered_steps(connector: Connector) -> dict[int, bool]:
    """For each of the wizard's five steps, whether it has its answer."""
    status, overview = connector.status, overviews([connector])[connector.pk]
    keyless = connector.connection.key_format == KeyFormat.NONE
    has_key = overview.company_key is not None or connector.key_mode == KeyMode.EACH_PERSON
    return {
        1: status.reached or status.listed_at is not None,
        2: "key_format" in status.entered and (not connector.is_google or has_client_secret(connector)),
        3: status.passed and (keyless or has_key),
        4: overview.tools_in_use > 0 and connector.toolsets.exists(),
        5: bool(overview.agents),
    }


def first_open_step(connector: Connector) -> int:
    return next((step for step, answered in answered_steps(connector).items() if not answered), 5)


def peoples_keys(connector: Connector) -> QuerySet[Key]:
    return Key.objects.including("person").filter(connector_id=connector.pk, person__isnull=False).defer("sealed")


def own_keys(person: Person) -> dict[str, Key]:
    """By connector id. Of several accounts, one that works."""
    return {key.connector_id: key for key in Key.objects.filter(person=person).defer("sealed").order_by("works")}


def _counts(rows: QuerySet[Tool] | QuerySet[Key] | QuerySet[ToolChange], of: str = "pk") -> Counter[str]:
    return Counter(dict(rows.order_by().values_list("connector_id").annotate(count=Count(of, distinct=True))))
