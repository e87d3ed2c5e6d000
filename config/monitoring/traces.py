"""OpenTelemetry spans for requests and calls. Imported only where PATCHBAY_TRACES_URL is set.

The provider is not made the global one, so that no library adds spans of its own, with names and arguments in them.
"""

import time
from functools import partial
from importlib.metadata import version
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from config.monitoring.requests import route_of
from connectors.broker.calls import events
from connectors.broker.models import Status
from people.api.asgi import Receive, Scope, Send
from people.request_id import request_id

_propagator = TraceContextTextMapPropagator()


def start(url: str) -> Tracer:
    """From here on, each call that this process ends is a span."""
    ours = Resource.create({"service.name": "patchbay", "service.version": version("patchbay")})
    provider = TracerProvider(resource=ours.merge(OTELResourceDetector().detect()))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=url)))
    tracer = provider.get_tracer("patchbay")
    events.watchers.append(partial(_add_call, tracer))
    return tracer


class Traced:
    def __init__(self, application: Any, url: str) -> None:
        self.application = application
        self._tracer = start(url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (route := route_of(scope["path"])) in ("probe", "static"):
            await self.application(scope, receive, send)
            return
        parent = dict(scope["headers"]).get(b"traceparent", b"").decode("latin-1")
        with self._tracer.start_as_current_span(
            f"{scope['method']} {route}",
            _propagator.extract({"traceparent": parent}),
            SpanKind.SERVER,
            {"http.request.method": scope["method"], "patchbay.route": route, "patchbay.request_id": request_id.get()},
            # An exception's text may quote anything.
            record_exception=False,
            set_status_on_exception=False,
        ) as span:

            async def send_noting_status(message: dict[str, Any]) -> None:
                if status := message.get("status"):
                    span.set_attribute("http.response.status_code", int(status))
                    if status >= 500:
                        span.set_status(StatusCode.ERROR)
                await send(message)

            await self.application(scope, receive, send_noting_status)


def _add_call(tracer: Tracer, call: events.Ended) -> None:
    now = time.time_ns()
    facts = {"patchbay.call_id": call.call_id, "patchbay.status": str(call.status), "patchbay.code": call.code}
    name, kind = ("refusal", SpanKind.INTERNAL) if call.seconds is None else ("upstream call", SpanKind.CLIENT)
    span = tracer.start_span(name, None, kind, facts, start_time=now - int((call.seconds or 0) * 1e9))
    if call.status == Status.FAILED:
        span.set_status(StatusCode.ERROR)
    span.end(now)
