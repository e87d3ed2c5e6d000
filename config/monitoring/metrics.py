"""The counters. Every label comes from a fixed list in our own code, so none can name anybody."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics

from connectors.broker.calls import events

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)

disable_created_metrics()  # type: ignore[no-untyped-call]
this_process = CollectorRegistry()

in_flight = Gauge(
    "patchbay_http_requests_in_flight", "Requests being served.", registry=this_process, multiprocess_mode="livesum"
)
_requests = Counter("patchbay_http_requests", "Requests served.", ["route", "status"], registry=this_process)
_request_seconds = Histogram(
    "patchbay_http_request_seconds", "Time to serve a request.", ["route"], buckets=_SECONDS, registry=this_process
)
_calls = Counter("patchbay_calls", "Calls that were sent or refused.", ["status", "code"], registry=this_process)
_upstream_seconds = Histogram(
    "patchbay_upstream_seconds", "Time that a call waited for its system.", buckets=_SECONDS, registry=this_process
)


def count_request(route: str, status: int, seconds: float) -> None:
    counter, histogram = _request_series(route, status)
    counter.inc()
    histogram.observe(seconds)


def _count_call(call: events.Ended) -> None:
    _call_series(call.status, call.code).inc()
    if call.seconds is not None:
        _upstream_seconds.observe(call.seconds)


# Cached, since finding a series by its labels costs more than adding to it.
@cache
def _request_series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(route, int(status)), _request_seconds.labels(route)


@cache
def _call_series(status: str, code: str) -> Counter:
    return _calls.labels(status, code)


events.watchers.append(_count_call)
