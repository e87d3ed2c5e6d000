"""What there is one of in an organisation, and its rules."""

import secrets
from collections.abc import Iterable

from audit.models import Chain
from connectors.broker.models import Rule
from connectors.broker.policy.actions import change_rule, create_rule, delete_rule, team_left_behind
from connectors.console.audit.retention import change_retention
from connectors.console.setup_files import sections
from connectors.console.setup_files.reader import FLAG, TEXT, WHOLE, WHOLE_OR_NONE, WORD, Entry, Many, Record
from connectors.console.setup_files.sections import Fields, Job, Section, differing, look_up
from connectors.console.sso.actions import checked_issuer, map_group, store_provider, unmap_group
from connectors.console.sso.models import GroupTeam, Provider
from connectors.registry.actions.network import allow_network, remove_network
from connectors.registry.models import NetworkAllowance
from people.actions.organisations import change_organisation
from people.models import Organisation
from vault.secret import Secret

ORGANISATION = Record(
    {
        "slug": WORD,
        "name": TEXT,
        "keep_arguments_days": WHOLE_OR_NONE,
        "standing_days": WHOLE,
        "retention_days": WHOLE_OR_NONE,
        "networks": Many(TEXT),
    }
)
SSO = Record(
    {
        "issuer": TEXT,
        "client_id": TEXT,
        "extra_scopes": Many(TEXT),
        "creates_members": FLAG,
        "domains": Many(TEXT),
        "groups_claim": TEXT,
        "groups": Many(Record({"group": TEXT, "team": TEXT}, "group")),
    }
)


def describe_organisation(job: Job) -> Fields:
    organisation = Organisation.objects.get(pk=job.by.organisation.pk)
    # One column: the others move with every call, and a draft that had read them would have to begin again.
    chain = Chain.objects.filter(pk=organisation.pk)
    return {
        **{name: getattr(organisation, name) for name in ("slug", "name", "keep_arguments_days", "standing_days")},
        "retention_days": chain.values_list("retention_days", flat=True).first(),
        "networks": sorted(NetworkAllowance.objects.values_list("target", flat=True)),
    }


def apply_organisation(job: Job, entry: Entry) -> None:
    present = describe_organisation(job)
    changes = differing(entry, present)
    if changes.pop("slug", None):
        changes.pop("name", None)  # Another organisation's file does not rename this one.
    with entry.blamed("networks"):
        if (networks := changes.pop("networks", None)) is not None:
            for target in set(present["networks"]) - {allow_network(each, by=job.by).target for each in networks}:
                remove_network(target, by=job.by)
    with entry.blamed():
        if "retention_days" in changes:
            change_retention(changes.pop("retention_days"), by=job.by)
        change_organisation(by=job.by, **changes)


def describe_sso() -> Fields:
    provider = Provider.objects.first()
    if provider is None:
        return {}
    groups = sorted(provider.groups.values_list("group", "team__name"))
    settings = {name: getattr(provider, name) for name in SSO.fields if name != "groups"}
    return settings | {"groups": [{"group": group, "team": team} for group, team in groups]}


def check_sso(job: Job, entry: Entry) -> None:
    """Before the organisation is locked, since a new issuer is asked for its configuration."""
    if "issuer" in entry:
        with entry.blamed():
            entry["issuer"] = checked_issuer(entry["issuer"], job.by)


def apply_sso(job: Job, entry: Entry) -> None:
    changes = differing(entry, describe_sso())
    groups = changes.pop("groups", None)
    with entry.blamed():
        if changes.keys() & {"issuer", "client_id"}:
            changes["client_secret"] = Secret(secrets.token_urlsafe())
            job.note(entry, "Nobody can sign in this way until an admin enters the client's secret.")
        if changes:
            store_provider(by=job.by, **changes)
    if groups is not None:
        kept, teams = [], sections.teams()
        for each in groups:
            if not (team := look_up(each, "team", teams, "team")):
                raise each.mistake("team", "Give its team.")
            with each.blamed():
                kept.append(map_group(each["group"], team, by=job.by).pk)
        for mapping in GroupTeam.objects.exclude(pk__in=kept):
            unmap_group(mapping, by=job.by)


class RulesSection(Section[Rule]):
    name = "rules"
    fields = {"name": TEXT, "when": TEXT, "effect": WORD, "enabled": FLAG}

    def rows(self) -> Iterable[Rule]:
        return Rule.objects.all()

    def save(self, row: Rule | None, changes: Fields, entry: Entry) -> Rule:
        if row is None:
            return create_rule(by=self.by, **changes)
        if "when" in changes and not self.job.understood and (team := team_left_behind(row, changes["when"])):
            raise entry.mistake(
                "when",
                f"The stored rule names the team “{team.name}”, and this names one with nobody in it. "
                "If the team was renamed, use its new name. Otherwise add --understood.",
            )
        return change_rule(row, by=self.by, **changes) if changes else row

    def delete(self, row: Rule) -> None:
        delete_rule(row, by=self.by)
