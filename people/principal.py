"""Who is acting, and the checks on them that every action shares."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.utils import timezone

from audit.types import SYSTEM, Actor
from people.errors import Forbidden
from people.models import Grant, Organisation, Person, Scope, Token, TokenKind, unexpired


@dataclass(frozen=True)
class Principal:
    organisation: Organisation
    actor: Actor
    person: Person | None = None
    token: Token | None = None
    signed_in: bool = False
    """A person's own browser session, as opposed to a token, a command or an operator acting for them."""
    recently_signed_in: bool = False
    trusted: bool = False
    """An operator or Patchbay itself, who may do what an admin may."""

    @classmethod
    def of_person(cls, person: Person, door: str, *, signed_in: bool = False, recently: bool = False) -> "Principal":
        actor = Actor("person", person.email, door)
        return cls(person.organisation, actor, person, signed_in=signed_in, recently_signed_in=recently)

    @classmethod
    def of_token(cls, token: Token, door: str = "api") -> "Principal":
        if token.person:
            kind, name = "person", token.person.email
        elif token.agent:
            kind, name = "agent", token.agent.slug
        else:
            kind, name = "front_end", token.name
        return cls(token.organisation, Actor(kind, name, door, token.pk), token.person, token)

    @classmethod
    def of_operator(cls, organisation: Organisation, name: str, door: str) -> "Principal":
        return cls(organisation, Actor("operator", name, door), trusted=True)

    @classmethod
    def of_system(cls, organisation: Organisation) -> "Principal":
        return cls(organisation, SYSTEM, trusted=True)

    def as_of_now(self) -> "Principal":
        """For each later transaction of a long action: whoever began it may have lost their place or their role."""
        person = self.person and Person.objects.including("user").filter(pk=self.person.pk).first()
        token = self.token and Token.objects.filter(pk=self.token.pk).first()
        if (self.person and not (person and person.is_active)) or (
            self.token and not (token and token.works_at(timezone.now()))
        ):
            raise Forbidden("Your access ended before this was finished.")
        return replace(self, person=person, token=token)

    @property
    def may_manage(self) -> bool:
        """Whether the credential reaches management at all. What the person may do there is another question."""
        return self.token is None or (self.token.kind == TokenKind.PERSON and Scope.MANAGE in self.token.scopes)

    @property
    def is_admin(self) -> bool:
        return self.trusted or (self.may_manage and self.person is not None and self.person.is_admin)

    @property
    def reads_record(self) -> bool:
        return self.is_admin or (self.may_manage and self.person is not None and self.person.auditor)

    @cached_property
    def managed_team_ids(self) -> frozenset[str]:
        if self.person is None or not self.may_manage:
            return frozenset()
        return frozenset(Grant.objects.filter(unexpired(), person=self.person).values_list("team_id", flat=True))

    def manages(self, team_id: str | None) -> bool:
        return self.is_admin or team_id in self.managed_team_ids

    def require_manage_scope(self) -> None:
        if not self.may_manage:
            raise Forbidden("This needs a person's token with the manage scope.", code="scope_required")

    def require_admin(self, what: str = "do this") -> None:
        self.require_manage_scope()
        if not self.is_admin:
            raise Forbidden(f"Only an admin can {what}.", code="admin_required")

    def require_no_token(self, what: str) -> None:
        if self.token is not None:
            raise Forbidden(f"A token cannot {what}. Sign in to do it.", code="session_required")

    def require_session(self, what: str, *, recent: bool = False) -> Person:
        """The person, when this is their own browser session."""
        if not self.signed_in or self.person is None:
            raise Forbidden(f"Only a signed-in person can {what}, never a token.", code="session_required")
        if recent and not self.recently_signed_in:
            raise Forbidden(f"Confirm that it is you to {what}.", code="reauthentication_required")
        return self.person
