"""Who may use a run: its own token, the token that opened it, or its asker's browser."""

import hmac
from dataclasses import dataclass
from datetime import UTC, datetime

from audit.types import Actor
from connectors.broker.gate.checks import Refusal, run_is_open, way_to_ask
from connectors.broker.gate.facts import Moment, RunFacts
from people import page_urls
from people.errors import Forbidden, NotFound, Unauthenticated
from people.models.token import hash_token
from people.principal import Principal

RUN_TOKEN_PREFIX = "pbr"


@dataclass(frozen=True, slots=True)
class Access:
    """What a caller showed. It is checked against the run's facts each time they are loaded."""

    door: str
    token_hash: str = ""
    person_id: str = ""

    @classmethod
    def of_token(cls, text: str, door: str = "api") -> "Access":
        return cls(door, token_hash=hash_token(text))

    @classmethod
    def of(cls, by: Principal) -> "Access":
        if by.token:
            return cls(by.actor.door, token_hash=by.token.hash)
        return cls(by.actor.door, person_id=by.person.pk if by.person and by.signed_in else "")

    def is_runs_own(self, run: RunFacts) -> bool:
        return hmac.compare_digest(self.token_hash, run.token_hash)

    def actor_in(self, run: RunFacts) -> Actor:
        opener = run.opener
        if self.is_runs_own(run):
            return Actor(opener.kind, opener.name, self.door, f"run:{run.id}")
        if self.token_hash and hmac.compare_digest(self.token_hash, opener.token_hash):
            if not opener.works_at(datetime.now(UTC)):
                raise Unauthenticated("This token has expired or was revoked.")
            return Actor(opener.kind, opener.name, self.door, opener.token_id)
        if run.asker and run.asker.id == self.person_id:
            return Actor("person", run.asker.email, self.door)
        raise NotFound("There is no such run.")

    def require_reading(self, run: RunFacts, moment: Moment) -> None:
        """An opener can still read a run that has ended. The run's own token ends with it."""
        self.actor_in(run)
        if self.is_runs_own(run):
            refuse_if(run_is_open(run, moment), run)


def refuse_if(refusal: Refusal | None, run: RunFacts) -> None:
    if refusal:
        raise Forbidden(refusal.message, code=refusal.code, connector=None, tool=None, fix_url=fix_url(refusal, run))


def fix_url(refusal: Refusal, run: RunFacts, tool_name: str = "") -> str:
    page = way_to_ask(refusal, run, tool_name) or refusal.fix
    return page and page_urls.absolute(page, run.tenant.slug)
