"""/metrics. It comes before the Host check, since Prometheus calls a machine by its own address."""

import asyncio
import hmac
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from audit.models import Unchained
from config.health import PATIENCE_SECONDS
from config.monitoring import metrics, shared_counters
from people.api.asgi import Receive, Scope, Send, send_json
from people.credentials import bearer_token
from people.errors import NotFound, Problem, Unauthenticated
from people.models import Heartbeat

# A thread of its own: scrapes neither wait behind requests nor pile up on a database that hangs.
_reader = ThreadPoolExecutor(1, "metrics")


class Scrapes:
    def __init__(self, application: Any) -> None:
        self.application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != "/metrics" or scope.get("method") not in ("GET", "HEAD"):
            await self.application(scope, receive, send)
            return
        try:
            _admit(dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))
        except Problem as problem:
            await send_json(send, problem.status, problem.body())
            return
        body = await asyncio.to_thread(generate_latest, _Reading(await _from_database()))
        headers = [(b"content-type", CONTENT_TYPE_PLAIN_0_0_4.encode()), (b"cache-control", b"no-store")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


def _admit(authorization: str) -> None:
    """Loopback is not excused: behind a proxy, the whole world comes from there."""
    if not settings.METRICS_TOKEN:
        raise NotFound("Metrics are off. Set PATCHBAY_METRICS_TOKEN to serve them.")
    if not hmac.compare_digest(bearer_token(authorization).encode(), settings.METRICS_TOKEN.encode()):
        raise Unauthenticated("This is not the metrics token.")


@dataclass(frozen=True)
class _Reading:
    gauges: dict[tuple[str, str], float]

    def collect(self) -> Iterator[Metric]:
        counters: Any = metrics.this_process
        if shared_counters.folder():
            counters = MultiProcessCollector(None)  # type: ignore[no-untyped-call]
        yield from counters.collect()
        for (name, meaning), value in self.gauges.items():
            yield GaugeMetricFamily(f"patchbay_{name}", meaning, value)


async def _from_database() -> dict[tuple[str, str], float]:
    try:
        gauges = await asyncio.wait_for(asyncio.wrap_future(_reader.submit(_query)), PATIENCE_SECONDS)
    except (DatabaseError, TimeoutError):
        gauges = {}
    return {("database_up", "Whether the database answered."): bool(gauges), **gauges}


def _query() -> dict[tuple[str, str], float]:
    with closing(connection):
        beat = Heartbeat.objects.filter(sender=Heartbeat.Sender.BEAT).first()
        age = (timezone.now() - beat.at).total_seconds() if beat else float("inf")
        return {
            ("heartbeat_age_seconds", "Time since a worker last ran a job from beat."): age,
            ("unchained_events", "Events that wait to join the audit log's chain."): Unchained.objects.count(),
        }
