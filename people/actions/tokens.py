from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils import timezone

from audit.types import EventType
from people import access, validators
from people.actions.common import all_fresh, fresh, moment, present
from people.changes import changing, record_change
from people.errors import Forbidden, Invalid
from people.models import Agent, Person, Scope, Token, TokenKind
from people.models.token import TOKEN_PREFIXES, hash_token, new_token
from people.principal import Principal
from people.signals import renamed


@dataclass(frozen=True)
class NewToken:
    token: Token
    text: str = field(repr=False)
    """Show it once: only its hash is kept."""


def create_person_token(
    name: str,
    *,
    by: Principal,
    person: Person | None = None,
    scopes: Iterable[str] = (),
    agents: Iterable[Agent] = (),
    expires_at: datetime | None = None,
) -> NewToken:
    """Only an operator may name another `person`: not even an admin gets to act as someone else."""
    with changing(by):
        _require_maker(by)
        owner = person or by.person
        if owner is None:
            raise Invalid.field("person", "Say whose token this is.")
        if owner != by.person and not by.trusted:
            raise Forbidden("People make their own tokens.", code="not_your_token")
        wanted = sorted({validators.choice("scopes", scope, Scope.values) for scope in scopes}) or [Scope.ASK.value]
        named = all_fresh(agents)
        if named and Scope.ASK not in wanted:
            raise Invalid.field("agents", "Only a token with the ask scope can be limited to named agents.")
        return _issue(Token(kind=TokenKind.PERSON, person=present(owner), scopes=wanted), name, named, expires_at, by)


def create_client_token(name: str, agent: Agent, *, by: Principal) -> Token:
    """Stands for a client that the person signed in. Its text is thrown away, so it has no hint."""
    with changing(by):
        token = create_person_token(name, by=by, agents=[agent]).token
        token.hint = ""
        token.save(update_fields=["hint"])
    return token


def create_agent_token(name: str, agent: Agent, *, by: Principal, expires_at: datetime | None = None) -> NewToken:
    with changing(by):
        agent = fresh(agent)
        _require_maker(by)
        # Its runs use company keys with no acting-for, and so see what no one member may.
        by.require_admin("make an agent's token")
        return _issue(Token(kind=TokenKind.AGENT, agent=agent), name, [], expires_at, by)


def create_front_end_token(
    name: str, agents: Iterable[Agent], *, by: Principal, expires_at: datetime | None = None
) -> NewToken:
    with changing(by):
        _require_maker(by)
        by.require_admin("make a token for a front end")
        named = all_fresh(agents)
        if not named:
            raise Invalid.field("agents", "Name the agents that this front end may ask.")
        return _issue(Token(kind=TokenKind.VOUCH), name, named, expires_at, by)


def rename_token(token: Token, name: str, *, by: Principal) -> Token:
    with changing(by):
        token = fresh(token)
        by.require_manage_scope()
        _require_keeper(token, by)
        before = _describe(token)
        token.name = validators.line("name", name)
        token.save(update_fields=["name"])
        if token.kind == TokenKind.VOUCH and before["name"] != token.name:
            renamed.send(Token, row=token, old=before["name"], new=token.name, by=by)
        _record(token, before, by)
    return token


def mark_local(token: Token, local: bool, *, by: Principal) -> Token:
    """An admin's word that the MCP client with this token uses only a local model."""
    with changing(by):
        token = fresh(token)
        by.require_admin("say whether a client is local")
        if local and token.kind == TokenKind.VOUCH:
            raise Invalid.field("local", "Only an MCP client can be marked as local, and a front end is not one.")
        before = _describe(token)
        token.local = local
        token.save(update_fields=["local"])
        _record(token, before, by)
    return token


def revoke_token(token: Token, *, by: Principal) -> None:
    with changing(by):
        token = fresh(token)
        _require_keeper(token, by)
        end_token(token, by, reason="revoked")


def end_token(token: Token, by: Principal, *, reason: str) -> None:
    """A step of another action, which has checked permission."""
    if token.revoked_at is None:
        before = _describe(token)
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])
        token.consents.all().delete()
        _record(token, before, by, change="revoked", reason=reason)


def _require_maker(by: Principal) -> None:
    if not by.trusted:
        by.require_session("make a token")


def _require_keeper(token: Token, by: Principal) -> None:
    if not access.may_revoke_token(by, token):
        by.require_admin("change or revoke someone else's token")


def _issue(token: Token, name: str, agents: list[Agent], expires_at: datetime | None, by: Principal) -> NewToken:
    text = new_token(TOKEN_PREFIXES[token.kind])
    token.name, token.expires_at = validators.line("name", name), validators.expiry(expires_at)
    token.hash, token.hint = hash_token(text), text[:8]
    token.named_agents_only, token.created_by = bool(agents), by.person
    token.save()
    token.agents.set(agents)
    _record(token, {}, by)
    return NewToken(token, text)


def _record(token: Token, before: dict[str, Any], by: Principal, **about: str) -> None:
    owner = {"person": token.person.email if token.person else "", "agent": token.agent.slug if token.agent else ""}
    record_change(
        EventType.TOKEN_CHANGED, by, before, _describe(token), token=token.pk, name=token.name, **owner, **about
    )


def _describe(token: Token) -> dict[str, Any]:
    return {
        "name": token.name,
        "kind": str(token.kind),
        "scopes": token.scopes,
        "local": token.local,
        "agents": sorted(token.agents.values_list("slug", flat=True)),
        "expires_at": moment(token.expires_at),
        "revoked_at": moment(token.revoked_at),
    }
