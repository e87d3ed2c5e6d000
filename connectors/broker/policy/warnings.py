"""Names in a rule that match nothing in the organisation: a slip, or something since renamed."""

from functools import cached_property

from connectors.broker.gate.reading import UNKNOWN, WEBHOOK
from connectors.broker.policy.cel.conditions import condition_of
from connectors.broker.policy.cel.parser import ConditionError
from connectors.broker.policy.cel.typecheck import near_miss
from connectors.registry.models import Connector, Tool
from people.models import Agent, Team

_NOUNS = {
    "tool": "tool",
    "connector": "connector",
    "agent": "agent",
    "person.teams": "team",
    "conversation.read": "connector",
}
_MOST = 3


class Cautions:
    """Loads the organisation's names once, for any number of rules."""

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        connectors = set(Connector.objects.values_list("slug", flat=True))
        return {
            "tool": set(Tool.objects.values_list("name", flat=True)),
            "connector": connectors,
            "conversation.read": {*connectors, WEBHOOK.slug, UNKNOWN.slug},
            "agent": set(Agent.objects.values_list("slug", flat=True)),
            "person.teams": set(Team.objects.values_list("name", flat=True)),
        }

    def about(self, when: str) -> list[str]:
        try:
            mentions = condition_of(when).survey.mentions
        except ConditionError as error:
            return [f"This condition is no longer valid, so it denies every call. {error.reason}"]
        strangers = [
            (path, text)
            for path, text in sorted(mentions)
            if path in _NOUNS and text not in self._names[path] and not text.startswith(("resources/", "prompts/"))
        ]
        return [
            f"No {_NOUNS[path]} is called “{text[:80]}”.{near_miss(text, sorted(self._names[path])[:500])}"
            for path, text in strangers[:_MOST]
        ]
