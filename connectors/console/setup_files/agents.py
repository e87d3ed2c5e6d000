"""Models, agents, and whom they act for."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from connectors.assistant.llm.actions import add_model, change_model
from connectors.console.setup_files import sections
from connectors.console.setup_files.reader import (
    FLAG,
    MOMENT_OR_NONE,
    TEXT,
    TEXT_OR_NONE,
    WHOLE,
    WHOLE_OR_NONE,
    WORD,
    Data,
    Entry,
    Many,
    Named,
    Record,
)
from connectors.console.setup_files.sections import Fields, Section, first_name_for, look_up
from connectors.console.setup_files.triggers import Schedules, WebhooksSection
from connectors.registry.hidden import real_address
from connectors.upstream.secret_parts import MARK
from people.actions.agents import change_agent, create_agent, delete_agent
from people.actions.delegations import change_delegation, create_delegation, delete_delegation
from people.actions.language_models import delete_model
from people.levels import Risk
from people.models import Agent, Delegation, LanguageModel, unexpired

_SUBJECT = {"person": WORD, "team": TEXT, "everybody": FLAG}
_TERMS = {"expires_at": MOMENT_OR_NONE, "risk_limit": WORD, "daily_budget": WHOLE_OR_NONE}
_NO_TERMS = {"expires_at": None, "risk_limit": Risk.CRITICAL.value, "daily_budget": None}


class ModelsSection(Section[LanguageModel]):
    name = "models"
    fields = {
        "name": TEXT,
        "model": TEXT,
        "clearance": WORD,
        "local": FLAG,
        "kind": WORD,
        "base_url": TEXT,
        "pin_target": FLAG,
        "context_tokens": WHOLE_OR_NONE,
        "request_settings": Named(Data()),
    }

    def rows(self) -> Iterable[LanguageModel]:
        return LanguageModel.objects.all()

    def save(self, row: LanguageModel | None, changes: Fields, entry: Entry) -> LanguageModel:
        if row and not changes:
            return row
        saved = change_model(row, by=self.by, **changes) if row else add_model(by=self.by, **changes)
        if saved.base_url and not saved.sealed_key and (row is None or row.sealed_key):
            self.job.note(entry, "It has no key. Enter one on its page if it needs one.")
        if MARK.search(real_address(saved, saved.base_url)):
            self.job.note(entry, "No file carries the hidden part of base_url. Enter it on the model's page.")
        return saved

    def delete(self, row: LanguageModel) -> None:
        delete_model(row, by=self.by)


class AgentsSection(Section[Agent]):
    name, key = "agents", "slug"
    parts = (WebhooksSection, Schedules)
    fields = {
        "slug": WORD,
        "name": TEXT,
        "team": TEXT_OR_NONE,
        "model": TEXT_OR_NONE,
        "routed": FLAG,
        "active": FLAG,
        "instructions": TEXT,
        "discovery": WORD,
        "daily_tokens": WHOLE_OR_NONE,
        "daily_tokens_per_person": WHOLE_OR_NONE,
        "hands_on_to": Many(WORD),
        "approvers": Many(WORD),
        "approve_from_risk": WORD,
        "approval_seconds": WHOLE,
        "trigger_approval_seconds": WHOLE,
        "open_to_anyone": FLAG,
        "acts_for": Many(Record(_SUBJECT | _TERMS)),
    }

    def rows(self) -> Iterable[Agent]:
        return Agent.objects.including("team", "model")

    def describe(self, row: Agent) -> Fields:
        related = {
            "team": row.team and row.team.name,
            "model": row.model and row.model.name,
            "hands_on_to": sorted(row.hands_on_to.values_list("slug", flat=True)),
            "approvers": sorted(row.approvers.values_list("email", flat=True)),
            "acts_for": [_describe_delegation(delegation) for delegation in _delegations(row)],
        }
        return {name: related[name] if name in related else getattr(row, name) for name in self.fields}

    def save(self, row: Agent | None, changes: Fields, entry: Entry) -> Agent:
        delegations = changes.pop("acts_for", None)
        for later in ("slug", "hands_on_to", "open_to_anyone"):
            changes.pop(later, None)
        for name, among in (("team", sections.teams), ("model", sections.models)):
            if name in changes:
                changes[name] = look_up(entry, name, among(), name)
        if "approvers" in changes:
            # One who was offboarded stays an approver, so that their approval passes to the admins.
            people = {person.email: person for person in row.approvers.all()} if row else {}
            changes["approvers"] = look_up(entry, "approvers", people | sections.present_people(), "person")
        if row is None:
            changes["name"] = first_name_for(entry)
            row = create_agent(by=self.by, may_share_name=True, **changes)
            changes = {"name": entry["name"]} if entry.get("name", row.name) != row.name else {}
        if changes:
            row = change_agent(row, by=self.by, may_share_name=True, **changes)
        if delegations is not None:
            self._delegate(row, delegations)
        self._close(row, entry)
        return row

    def finish(self, row: Agent, entry: Entry) -> None:
        if "hands_on_to" in entry and set(entry["hands_on_to"]) != {each.slug for each in row.hands_on_to.all()}:
            change_agent(row, by=self.by, hands_on_to=look_up(entry, "hands_on_to", sections.agents(), "agent"))

    def delete(self, row: Agent) -> None:
        delete_agent(row, by=self.by)

    def _delegate(self, agent: Agent, entries: list[Entry]) -> None:
        """The list is all of them. One for the same subject is changed in place, and so keeps its day's count."""
        spare, teams = _delegations(agent), sections.teams()
        people = sections.present_people() if any(entry.get("person") for entry in entries) else {}
        # Of several for one subject, the one that lasts longest holds, and of those the last.
        lasting = sorted(entries, key=lambda entry: entry.get("expires_at") or datetime.max.replace(tzinfo=UTC))
        chosen = {
            (look_up(entry, "person", people, "person"), look_up(entry, "team", teams, "team")): entry
            for entry in lasting
            if not self.job.has_lapsed(entry)
        }
        for (person, team), entry in sorted(chosen.items(), key=lambda item: entries.index(item[1])):
            wanted: dict[str, Any] = {"person": person, "team": team, "everybody": entry.get("everybody", False)}
            wanted |= {name: entry.get(name, default) for name, default in _NO_TERMS.items()}
            same = next((each for each in spare if (each.person, each.team) == (person, team)), None)
            with entry.blamed():
                if same:
                    spare.remove(same)
                    change_delegation(same, by=self.by, understood=self.job.understood, **wanted)
                else:
                    create_delegation(agent, by=self.by, understood=self.job.understood, **wanted)
        for delegation in spare:
            delete_delegation(delegation, by=self.by)

    def _close(self, agent: Agent, entry: Entry) -> None:
        agent.refresh_from_db(fields=["open_to_anyone"])
        is_open = entry.get("open_to_anyone", agent.open_to_anyone) and not entry.get("acts_for")
        if is_open and not agent.open_to_anyone:
            message = "An agent that has had a delegation never opens again. Let it act for everybody instead."
            raise entry.mistake("open_to_anyone", message)
        if agent.open_to_anyone and not is_open:
            # Only having had a delegation closes an agent.
            delete_delegation(create_delegation(agent, by=self.by, everybody=True), by=self.by)


def _delegations(agent: Agent) -> list[Delegation]:
    return list(agent.delegations.filter(unexpired()).select_related("person", "team").order_by("pk"))


def _describe_delegation(delegation: Delegation) -> Fields:
    person, team = delegation.person, delegation.team
    subject: Fields = {"person": person.email} if person else {"team": team.name} if team else {"everybody": True}
    return subject | {name: getattr(delegation, name) for name in _TERMS}
