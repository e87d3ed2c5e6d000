"""What calls and checks say of a connector's health. It changes the status in memory, and reads nothing else."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from connectors.registry.models.status import ConnectorStatus, Health
from connectors.upstream.errors import UpstreamError
from connectors.upstream.reasons import ILL_HEALTH, Reason, in_words

BLIP = timedelta(seconds=10)
"""Trouble that is over sooner is not ill health."""
CALLS_COUNT_FOR = timedelta(minutes=5)
CALLS_IN_A_ROW = 5
RELAPSE_WITHIN = timedelta(hours=1)
STEADY_AFTER = timedelta(minutes=30)

_LONG_OUTAGE = timedelta(hours=1)
_SELDOM = timedelta(seconds=45)
_OF_THE_WHOLE_SERVER = (502, 503, 504)


class Sign(NamedTuple):
    """A call, check or listing that the server answered, or that failed as an ill server's would."""

    at: datetime
    reason: str = ""
    """Empty if it was answered."""
    status: int | None = None
    detail: str = ""
    tool: str = ""
    own_key_of: str = ""

    @property
    def why(self) -> str:
        return f"{in_words(self.reason, self.status)}. {self.detail}".strip()


def sign_of(error: UpstreamError, at: datetime, *, as_stranger: bool = False) -> Sign | None:
    """Of a check or listing. Even a refusal shows that the server is there.

    A sound server may turn a request without its key away by any means: a sign-in page, a redirect or a 500.
    """
    is_odd = error.reason in (Reason.BAD_REPLY, Reason.SERVER_ERROR)
    if as_stranger and is_odd and error.upstream_status not in _OF_THE_WHOLE_SERVER:
        return Sign(at)
    if error.reason in ILL_HEALTH:
        return Sign(at, error.reason.value, error.upstream_status, error.own_words)
    return Sign(at) if error.upstream_status and not error.at_sign_in else None


def weigh(status: ConnectorStatus, calls: Sequence[Sign], check: Sign | None, now: datetime) -> None:
    """`calls` are the recent ones, oldest first."""
    if answered := next((call for call in reversed(calls) if not call.reason), None):
        is_last = answered is calls[-1]
        if _is_news(status, answered) and (is_last or status.seen_health != Health.FAILING):
            _answered(status, answered.at, now)
    failed = [call for call in calls if call.reason and _is_news(status, call)]
    check = check if check and _is_news(status, check) else None
    is_failing = status.seen_health == Health.FAILING
    if check and check.reason:
        status.checks_failing_since = status.checks_failing_since or check.at
        if check.at - status.checks_failing_since >= BLIP:
            _become(status, Health.FAILING, now, check.why)
    elif check and (status.checks_failing_since or not (failed or is_failing)):
        _answered(status, check.at, now)
    else:
        status.checks_failing_since = status.checks_failing_since if is_failing else None
        _weigh_calls_alone(status, failed, now)


def _weigh_calls_alone(status: ConnectorStatus, failed: Sequence[Sign], now: datetime) -> None:
    """No check sees anything wrong, so none can show that it has been mended either."""
    if not failed:
        status.calls_failing_since = None
        if status.seen_health == Health.FAILING and not status.checks_failing_since:
            _become(status, Health.UNKNOWN, now)
        return
    last, since = failed[-1], min(status.calls_failing_since or now, failed[0].at)
    if last.at - since >= BLIP and _fail_for_everyone(failed):
        _become(status, Health.FAILING, now, last.why)
    status.calls_failing_since = since if now - last.at < BLIP else None


def _fail_for_everyone(failed: Sequence[Sign]) -> bool:
    """One tool's fault or slowness is that tool's, and what only one person's key meets may be that key's."""
    owners = {call.own_key_of for call in failed}
    any_tool = len({call.tool for call in failed}) > 1 or any(
        call.status in _OF_THE_WHOLE_SERVER or call.reason not in (Reason.SERVER_ERROR, Reason.TIMEOUT)
        for call in failed
    )
    return len(failed) >= CALLS_IN_A_ROW and any_tool and ("" in owners or len(owners) > 1)


def _is_news(status: ConnectorStatus, sign: Sign) -> bool:
    return status.answered_at is None or sign.at > status.answered_at


def _answered(status: ConnectorStatus, at: datetime, now: datetime) -> None:
    status.answered_at, status.calls_failing_since, status.checks_failing_since = at, None, None
    _become(status, Health.WORKING, now)


def _become(status: ConnectorStatus, health: Health, now: datetime, why: str = "") -> None:
    if status.seen_health != health:
        status.seen_health, status.health_since = health, now
    status.health_why = why


def news_for_admins(status: ConnectorStatus, now: datetime) -> Health | None:
    """What they are now told, if anything. After a relapse they hear no more until it has been steady."""
    if status.seen_health == Health.FAILING and not status.alerted:
        status.relapsed = status.alerted_at is not None and now - status.alerted_at < RELAPSE_WITHIN
    elif not ((due := _back_at(status)) and due <= now):
        return None
    status.alerted, status.alerted_at = not status.alerted, now
    return Health(status.seen_health)


def _back_at(status: ConnectorStatus) -> datetime | None:
    if status.alerted and status.seen_health == Health.WORKING and status.health_since:
        return status.health_since + STEADY_AFTER * status.relapsed
    return None


def next_look(status: ConnectorStatus, now: datetime) -> datetime | None:
    """None while nothing is in doubt: a connector that works is sent no checks."""
    if status.seen_health == Health.FAILING:
        return now + (BLIP if now - (status.health_since or now) < _LONG_OUTAGE else _SELDOM)
    if status.calls_failing_since or status.checks_failing_since:
        return now + BLIP
    return _back_at(status)
