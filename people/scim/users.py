"""SCIM's users are the organisation's people. Nothing here looks at an account by its address."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db.models import QuerySet
from scim2_models import Context, Meta, PatchOp

from audit.text import printable
from audit.types import EventType
from people import validators
from people.actions import offboarding, sso_accounts
from people.actions.invitation_removal import remove_invitation
from people.actions.people import PersonChanges, change_person, join, require_another_admin
from people.changes import changing, record_change
from people.errors import Conflict, Invalid
from people.models import Invitation, Person
from people.principal import Principal
from people.scim.models import KeptMembership, ScimUser, base_url
from people.scim.shapes import User, document_of, key
from people.signals import renamed

shape = User
COLUMNS = {"id": "pk", "username": "user_name", "externalid": "external_id"}


def rows() -> QuerySet[ScimUser]:
    return ScimUser.objects.including("person").order_by("pk")


def describe(found: Iterable[ScimUser], *, members: bool = True) -> Iterator[User]:
    for row in found:
        location = f"{base_url()}/Users/{row.pk}"
        meta = Meta(resource_type="User", created=row.created_at, last_modified=row.changed_at, location=location)
        yield User.model_validate({"active": row.active, **row.document, "id": row.pk, "meta": meta})


def take_in_newcomers(by: Principal) -> None:
    """People who joined another way are listed too, so that the directory can match and offboard them."""
    newcomers = Person.objects.filter(offboarded_at=None, scim_user=None)
    if not newcomers.exists():
        return
    with changing(by):
        left = {row.person.email: row for row in rows().filter(person__offboarded_at__isnull=False)}
        new = []
        for person in newcomers.all():
            if row := left.get(person.email):
                row.person, row.switched_off = person, False
                row.save()
                row.kept.all().delete()
            else:
                emails = [{"value": person.email, "type": "work", "primary": True}]
                document = {"userName": person.email, "displayName": person.name or None, "emails": emails}
                names = {"user_name": person.email, "address": person.email}
                new.append(ScimUser(person=person, document=document, unclaimed=True, **names))
        ScimUser.objects.bulk_create(new)


def create(body: dict[str, Any], by: Principal) -> str:
    """Adopts a member whom the directory did not find, since it knows them by another userName than their address.

    That is a PUT to them and no more: their account, and what signs it in, stay as they are.
    """
    user = _read(body, Context.RESOURCE_CREATION_REQUEST, active=True)
    with changing(by):
        row = ScimUser()
        _note(row, user)
        if member := rows().filter(person__email=row.address, unclaimed=True).first():
            row = member
            _edit(row, lambda _: user, by)
        else:
            _require_free(row.address)
            _withdraw_invitation(row.address, by)
            row.person = sso_accounts.join_without_account(row.address, by, {"name": _name(user)}, via="scim")
            row.save()
    _offboard_if_off(row, by)
    return row.pk


def replace(id: str, body: dict[str, Any], by: Principal) -> None:
    _change(id, lambda old: _read(body, Context.RESOURCE_REPLACEMENT_REQUEST, active=old.active), by)


def patch(id: str, operations: PatchOp[User], by: Principal) -> None:
    def patched(user: User) -> User:
        operations.patch(user)
        return user

    _change(id, patched, by)


def delete(id: str, by: Principal) -> None:
    offboarding.offboard(ScimUser.objects.fetch(pk=id).person, by=by)
    ScimUser.objects.filter(pk=id).delete()


def _read(body: dict[str, Any], context: Context, *, active: bool | None) -> User:
    given = {name.lower(): value for name, value in body.items() if value not in (None, [])}
    if "@" in str(given.get("username")):
        given.setdefault("emails", [{"value": given["username"], "type": "work", "primary": True}])
    return User.model_validate({"active": active, **given}, scim_ctx=context)


def _change(id: str, edit: Callable[[User], User], by: Principal) -> None:
    with changing(by):
        row = ScimUser.objects.fetch(pk=id)
        _edit(row, edit, by)
    _offboard_if_off(row, by)


def _edit(row: ScimUser, edit: Callable[[User], User], by: Principal) -> None:
    (old,) = describe([row])
    user, was_off = edit(old.model_copy(deep=True)), row.switched_off
    _note(row, user)
    active = row.active if user.active is None else user.active
    if active and not row.active:
        _bring_back(row, user, by, was_off=was_off)
    elif active:
        _follow_address(row, by)
        if _name(user) not in ("", _name(old)):
            change_person(row.person, by=by, name=_name(user))
    elif row.active:
        require_another_admin(row.person)
        for team in row.person.teams.all():
            KeptMembership.objects.get_or_create(user=row, team=team)
    else:
        row.switched_off = was_off
    row.save()


def _offboard_if_off(row: ScimUser, by: Principal) -> None:
    if row.switched_off and row.active:
        offboarding.offboard(row.person, by=by)


def _note(row: ScimUser, user: User) -> None:
    user_name = key("userName", user.user_name).lower()
    if not user_name.strip():
        raise Invalid("userName cannot be empty.")
    if user_name != row.user_name and ScimUser.objects.filter(user_name=user_name).exists():
        raise Conflict(f"There is already a user with the userName {printable(user_name, 254)}.", code="name_taken")
    emails = sorted(user.emails or [], key=lambda email: (not email.primary, email.type != "work"))
    row.address = validators.email((emails[0].value if emails else None) or user_name)
    row.user_name, row.external_id = user_name, key("externalId", user.external_id)
    row.document, row.switched_off, row.unclaimed = document_of(user), user.active is False, False


def _bring_back(row: ScimUser, user: User, by: Principal, *, was_off: bool) -> None:
    """As a new person: a member, with their teams and nothing else that they held."""
    if not was_off:
        # A directory sends active: true with every edit, which must not undo an admin's decision.
        raise Conflict("This person was offboarded in Patchbay. An admin can invite them again.", code="offboarded")
    left, account = row.person, row.person.user
    terms = PersonChanges(name=_name(user), teams=[kept.team for kept in row.kept.select_related("team")])
    if account and sso_accounts.has_own_account(left):
        row.person = join(account, by, terms, via="scim")
    else:
        row.person = sso_accounts.join_without_account(row.address, by, terms, via="scim")
    _withdraw_invitation(row.person.email, by)
    row.kept.all().delete()


def _follow_address(row: ScimUser, by: Principal) -> None:
    """Only until they first sign in. After that, connected systems and the audit log know them by it."""
    person, account = row.person, row.person.user
    if row.address == person.email or account is None or sso_accounts.has_own_account(person) or account.last_login:
        return
    _require_free(row.address)
    before, person.email = {"email": person.email}, row.address
    person.save(update_fields=["email"])
    renamed.send(Person, row=person, old=before["email"], new=person.email, by=by)
    _withdraw_invitation(person.email, by)
    record_change(EventType.PERSON_CHANGED, by, before, {"email": person.email}, person=person.email)


def _require_free(address: str) -> None:
    if rows().filter(person__email=address).exists():
        raise Conflict(f"There is already a user with the address {address}.", code="name_taken")


def _withdraw_invitation(email: str, by: Principal) -> None:
    """Its terms are not taken over, since they could make an admin."""
    for invitation in Invitation.objects.filter(email=email):
        remove_invitation(invitation, by, change="replaced")


def _name(user: User) -> str:
    parts = [user.name.given_name, user.name.family_name] if user.name else []
    name = user.display_name or " ".join(filter(None, parts)) or (user.name.formatted if user.name else "") or ""
    return printable(" ".join(name.split()), 100)
