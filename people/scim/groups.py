"""SCIM's groups are the organisation's teams."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet
from scim2_models import Context, Meta, PatchOp

from audit.ids import ID_LENGTH
from audit.rows import among
from audit.text import printable
from people import validators
from people.actions import teams
from people.changes import changing
from people.errors import Conflict, Invalid
from people.models import Team
from people.principal import Principal
from people.scim.models import KeptMembership, ScimGroup, ScimUser, base_url
from people.scim.shapes import Group, key

LONGEST_NAME = 256

shape = Group
# Not displayName: SQLite folds the case of ASCII letters only, and teams are few enough to read through.
COLUMNS = {"id": "pk", "externalid": "scim_group__external_id"}


def rows() -> QuerySet[Team]:
    return Team.objects.including("scim_group").order_by("pk")


def describe(found: Iterable[Team], *, members: bool = True) -> Iterator[Group]:
    base = base_url()
    for team in found:
        ids = sorted(_member_ids(team)) if members else []
        yield Group.model_validate(
            {
                "id": team.pk,
                "externalId": (team.scim_group.external_id or None) if hasattr(team, "scim_group") else None,
                "displayName": _display_name(team),
                "members": [{"value": id, "$ref": f"{base}/Users/{id}", "type": "User"} for id in ids],
                "meta": Meta(resource_type="Group", location=f"{base}/Groups/{team.pk}"),
            }
        )


def create(body: dict[str, Any], by: Principal) -> str:
    group = Group.model_validate(body, scim_ctx=Context.RESOURCE_CREATION_REQUEST)
    with changing(by):
        team = teams.create_team(by=by, name=_free_team_name(group.display_name or ""))
        ScimGroup.objects.create(team=team, display_name=group.display_name or "")
        _save(team.pk, Group(display_name=group.display_name), group, by)
    return team.pk


def replace(id: str, body: dict[str, Any], by: Principal) -> None:
    (old,) = describe([Team.objects.fetch(pk=id)])
    _save(id, old, Group.model_validate(body, scim_ctx=Context.RESOURCE_REPLACEMENT_REQUEST), by)


def patch(id: str, operations: PatchOp[Group], by: Principal) -> None:
    (group,) = describe([Team.objects.fetch(pk=id)])
    old = group.model_copy(update={"members": list(group.members or [])})
    for operation in operations.operations or []:
        # Entra adds "$ref": null to a member that it removes, which would then match nobody.
        if operation.op == "remove" and isinstance(operation.value, list):
            operation.value = [
                {"value": it["value"]} if isinstance(it, dict) and "value" in it else it for it in operation.value
            ]
    operations.patch(group)
    _save(id, old, group, by)


def delete(id: str, by: Principal) -> None:
    teams.delete_team(Team.objects.fetch(pk=id), by=by)


def _team_names(display_name: str) -> list[str]:
    """What a group's team may be called, best first. A team's name is shorter, and has no doubled spaces."""
    if len(display_name) > LONGEST_NAME:
        raise Invalid(f"displayName can have at most {LONGEST_NAME} characters.")
    plain = validators.line("displayName", display_name, LONGEST_NAME)
    tag = f" ({hashlib.sha256(display_name.casefold().encode()).hexdigest()[:6]})"
    tagged = plain[: validators.LONGEST - len(tag)].rstrip() + tag
    return [plain, tagged] if len(plain) <= validators.LONGEST else [tagged]


def _display_name(team: Team) -> str:
    """As the directory sent it, unless the team was renamed here since."""
    sent = team.scim_group.display_name if hasattr(team, "scim_group") else ""
    return sent if sent and team.name in _team_names(sent) else team.name


def _free_team_name(display_name: str, own: str = "") -> str:
    names, others = _team_names(display_name), rows().exclude(pk=own)
    if display_name.casefold() in (_display_name(team).casefold() for team in others):
        raise Conflict(f"There is already a group called “{display_name}”.", code="name_taken")
    taken = {team.name.casefold() for team in others}
    return next((name for name in names if name.casefold() not in taken), names[0])


def _member_ids(team: Team) -> set[str]:
    present = ScimUser.objects.filter(person__memberships__team=team, person__offboarded_at=None)
    kept = KeptMembership.objects.filter(team=team)
    return {*present.values_list("pk", flat=True), *kept.values_list("user_id", flat=True)}


def _save(id: str, old: Group, new: Group, by: Principal) -> None:
    """Only the difference is written, so a large team is compared before the organisation's lock is taken."""
    had, has = ({printable(it.value or "", 2 * ID_LENGTH) for it in group.members or []} for group in (old, new))
    with changing(by):
        team = Team.objects.fetch(pk=id)
        if new.display_name != old.display_name:
            team = teams.change_team(team, by=by, name=_free_team_name(new.display_name or "", own=id))
            ScimGroup.objects.update_or_create(team=team, defaults={"display_name": new.display_name or ""})
        if new.external_id != old.external_id:
            ScimGroup.objects.update_or_create(team=team, defaults={"external_id": key("externalId", new.external_id)})
        _add(team, has - had, by)
        if leaving := had - has:
            KeptMembership.objects.filter(team=team, user__in=among(leaving)).delete()
            teams.remove_members(team, [user.person for user in _users(leaving)], by=by)


def _users(ids: set[str]) -> list[ScimUser]:
    return list(ScimUser.objects.including("person").filter(pk__in=among(ids)))


def _add(team: Team, ids: set[str], by: Principal) -> None:
    users = _users(ids)
    if unknown := ids - {user.pk for user in users}:
        raise Invalid(f"There is no user with the id “{min(unknown)}”. A group's members must be users.")
    if present := [user.person for user in users if user.active]:
        teams.add_members(team, present, by=by)
    kept = [KeptMembership(user=user, team=team) for user in users if not user.active]
    KeptMembership.objects.bulk_create(kept, ignore_conflicts=True)
