"""Finds or opens the run for a token at an agent's address, cached until the organisation's revision moves."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from connectors.broker.access import Access
from connectors.broker.gate.facts import RunFacts
from connectors.broker.gate.snapshot import cached_run, find_run
from connectors.broker.mcp.auth import Address, authenticate
from connectors.broker.runs import renewal_time, resume_run
from connectors.broker.runtime.db_threads import in_db_thread
from people.fair import working_for
from people.models import Revision
from people.models.token import hash_token
from people.principal import Principal

_KEPT = 10_000


@dataclass(frozen=True, slots=True)
class _Admitted:
    by: Principal
    run_id: str
    revision: str
    until: datetime


_admitted: dict[tuple[str, Address], _Admitted] = {}


class Admission:
    """One request's standing. Until `confirmed`, it rests on memory: only the gate's own commit may act on that."""

    by: Principal
    run: RunFacts

    def __init__(self, token: str, address: Address) -> None:
        self._token, self._address = token, address
        self._key = hash_token(token), address
        self.confirmed = False

    @property
    def access(self) -> Access:
        return Access.of(self.by)

    async def enter(self) -> None:
        known = _admitted.get(self._key)
        run = known and cached_run(known.run_id)
        if known and run and run.tenant.revision == known.revision and known.until > datetime.now(UTC):
            self.by, self.run = known.by, run
        else:
            await in_db_thread(self.renew)
        working_for.set(self.run.tenant.id)

    async def confirm(self) -> None:
        if not self.confirmed:
            await in_db_thread(self.renew)

    def renew(self) -> RunFacts:
        """Asks the database who this is and which run is theirs, so call it off the loop."""
        known = _admitted.pop(self._key, None)
        organisation = (known.by if known else authenticate(self._token, self._address)).organisation
        # Read first: a change that comes after this leaves what is remembered under a dead revision.
        revision = Revision.current(organisation.pk)
        self.by = authenticate(self._token, self._address)
        self.run = run = find_run(resume_run(self._address.agent, by=self.by))
        self.confirmed = True
        expiry = self.by.token and self.by.token.expires_at
        _admitted[self._key] = _Admitted(self.by, run.id, revision, min(renewal_time(run), expiry or run.expires_at))
        if len(_admitted) > _KEPT:
            with suppress(KeyError, RuntimeError):  # Another thread is making room too.
                del _admitted[next(iter(_admitted))]
        return run
