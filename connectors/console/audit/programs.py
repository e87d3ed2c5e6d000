"""Which program an event came from, by the name of its token."""

from collections.abc import Collection

from django.db.models import Q, Subquery

from audit.ids import ID_LENGTH
from audit.models import Event
from audit.types import EventType
from people.models import Token
from people.principal import Principal

_RUN = "run:"
_HAND_OFFS = 5


def programs_behind(credentials: Collection[str], *, by: Principal) -> dict[str, str]:
    """A name for each credential that leads to a token. A run's own token stands for the one that opened the run."""
    origins = {credential: credential for credential in credentials if credential}
    events = Event.objects.of(by.organisation.pk)
    for _ in range(_HAND_OFFS):
        runs = {origin.removeprefix(_RUN) for origin in origins.values() if origin.startswith(_RUN)}
        # The type is compared loosely, so that SQLite walks each run's own index, and stops at its first event.
        firsts = [events.filter(run=run, type__iexact=EventType.RUN_OPENED).order_by("id")[:1] for run in runs]
        opened = events.filter(pk__in=[Subquery(first.values("id")) for first in firsts])
        openers = {_RUN + run: credential for run, credential in opened.values_list("run", "credential")}
        origins = {credential: openers.get(origin, origin) for credential, origin in origins.items()}
    tokens = Token.objects.filter(pk__in=origins.values())
    if not by.reads_record:
        tokens = tokens.filter(Q(person=by.person) | Q(person=None))
    names = dict(tokens.values_list("pk", "name"))
    if gone := {origin for origin in origins.values() if len(origin) == ID_LENGTH} - names.keys():
        changes = events.filter(type=EventType.TOKEN_CHANGED, data__token__in=gone).order_by("id")
        if not by.reads_record:
            changes = changes.filter(person__in=["", by.person.email] if by.person else [""])
        names |= {data["token"]: data["name"] for data in changes.values_list("data", flat=True)}
    return {credential: names[origin] for credential, origin in origins.items() if origin in names}
