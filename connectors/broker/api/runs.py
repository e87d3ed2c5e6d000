"""The routes by which agents open runs, list tools and make calls."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.broker import offer, runs
from connectors.broker.access import RUN_TOKEN_PREFIX, Access
from connectors.broker.api import serializers
from connectors.broker.api.opening import open_as_sent
from connectors.broker.api.requests import LONGEST_WAIT, call_request, wait_seconds
from connectors.broker.calls import outcome_queue
from connectors.broker.calls.pipeline import place_call
from connectors.broker.calls.reading_on import read_on
from connectors.broker.calls.stored import reports
from connectors.broker.calls.waiting import wait_for_call
from connectors.broker.gate.facts import RunFacts
from connectors.broker.gate.snapshot import find_run, snapshot
from connectors.broker.models import Call, Run
from connectors.broker.runtime.deferred import defer
from connectors.broker.search.rank import best_first
from people.api.asgi import Receive
from people.api.views import ApiView
from people.credentials import bearer_token
from people.errors import Unauthenticated
from people.packed import Packed, dump
from people.principal import Principal
from people.scope import all_tenants


def run_access(request: Request) -> Access | None:
    """When the request carries a run's own token."""
    header = request.headers.get("Authorization")
    token = "" if header is None else bearer_token(header)
    return Access.of_token(token) if token.startswith(f"{RUN_TOKEN_PREFIX}_") else None


class RunTokenAuthentication(BaseAuthentication):
    """Only a run's own routes take its token. It names no person, so it can do nothing that a person could."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        access = run_access(request)
        if access is None:
            return None
        with all_tenants():
            run = Run.objects.including("organisation").filter(token_hash=access.token_hash).first()
        if run is None:
            raise Unauthenticated("This token is not known here.")
        return None, Principal(run.organisation, access.actor_in(find_run(run.pk)))


class RunTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = RunTokenAuthentication
    name = "runToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "The token that opening a run returns."}


@extend_schema(tags=["runs"])
class Runs(ApiView):
    for_agents = True

    @extend_schema(summary="Open a run", request=serializers.NewRun, responses={201: serializers.OpenedRun})
    def post(self, request: Request) -> Response:
        return Response(open_as_sent(self.parse(serializers.NewRun), self.by, request.session), status=201)


class RunView(ApiView):
    for_agents = True
    authentication_classes = (RunTokenAuthentication, *ApiView.authentication_classes)

    @property
    def access(self) -> Access:
        return run_access(self.request) or Access.of(self.by)

    def run(self, run_id: str) -> RunFacts:
        run = snapshot().run(run_id)
        self.access.actor_in(run)
        return run


@extend_schema(tags=["runs"])
class OneRun(RunView):
    @extend_schema(summary="End a run and its waiting approvals", responses={204: None})
    def delete(self, request: Request, run_id: str) -> Response:
        runs.end_run(run_id, self.access, by=self.by)
        return Response(status=204)


@extend_schema(tags=["runs"])
class HandOffs(RunView):
    @extend_schema(
        summary="Hand a run on", request=serializers.HandOffSerializer, responses={201: serializers.OpenedRun}
    )
    def post(self, request: Request, run_id: str) -> Response:
        self.run(run_id)
        opened = runs.hand_off(run_id, self.parse(serializers.HandOffSerializer)["agent"], self.access, by=self.by)
        return self.show(serializers.OpenedRun, opened, status=201)


@extend_schema(tags=["runs"])
class RunTools(RunView):
    @extend_schema(
        summary="List the tools on offer", parameters=[serializers.OfferQuery], responses=serializers.OfferSerializer
    )
    def get(self, request: Request, run_id: str) -> Response:
        run = self.run(run_id)
        offered = offer.offer_for(run, self.access)
        query = serializers.OfferQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        words, format = query.validated_data.get("q"), query.validated_data.get("format")
        tools = best_first(offered.tools, words) if words else offered.tools
        return Response(
            {
                # Encoded one by one: all at once would hold the interpreter.
                "results": [Packed(dump(offer.describe(tool, format))) for tool in tools],
                "next": None,
                "agent_instructions": run.agent.instructions,
                "instructions": offered.instructions,
                "review_mode": offered.review_mode,
            }
        )


@extend_schema(tags=["calls"])
class Calls(RunView):
    @extend_schema(summary="List a run's calls", responses=serializers.CallSerializer(many=True))
    def get(self, request: Request, run_id: str) -> Response:
        run = self.run(run_id)
        outcome_queue.wait_for_other_processes(run_id=run.id)
        page = self.paginate_queryset(Call.objects.filter(run_id=run.id)) or []
        return self.get_paginated_response([report.body() for report in reports(run, page, self.access)])

    @extend_schema(
        summary="Call a tool",
        parameters=[
            OpenApiParameter("Idempotency-Key", str, "header", description="A repeat gets the first call."),
            OpenApiParameter("wait", float, description=f"Seconds to wait for an approval, {LONGEST_WAIT} at most."),
        ],
        request=serializers.NewCall,
        responses={200: serializers.CallSerializer, 202: serializers.CallSerializer},
    )
    def post(self, request: Request, run_id: str) -> HttpResponse:
        self.run(run_id)
        body, access, key = request.body, self.access, request.headers.get("Idempotency-Key")
        wait = wait_seconds(request.query_params.get("wait", ""))

        async def place(hang_up: Receive) -> tuple[int, dict[str, Any]]:
            call = await call_request(body, key)
            return (await place_call(run_id, access, call, size=len(body), wait=wait, hang_up=hang_up)).reply()

        return defer(request, place)


@extend_schema(tags=["calls"])
class OneCall(RunView):
    @extend_schema(
        summary="Read a call",
        parameters=[
            OpenApiParameter("wait", float, description=f"Seconds to wait for its end, {LONGEST_WAIT} at most.")
        ],
        responses=serializers.CallSerializer,
    )
    def get(self, request: Request, call_id: str) -> HttpResponse:
        Call.objects.fetch(pk=call_id)
        seconds, access = wait_seconds(request.query_params.get("wait", "")), self.access

        async def read(hang_up: Receive) -> tuple[int, dict[str, Any]]:
            return 200, (await wait_for_call(call_id, access, seconds, hang_up=hang_up)).body()

        return defer(request, read)


@extend_schema(tags=["calls"])
class CallResult(RunView):
    @extend_schema(
        summary="Read on in a cut result, or pick from it",
        parameters=[serializers.ResultQuery],
        responses=serializers.ResultPart,
    )
    def get(self, request: Request, call_id: str) -> HttpResponse:
        Call.objects.fetch(pk=call_id)
        query = serializers.ResultQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        access = self.access

        async def read(hang_up: Receive) -> tuple[int, dict[str, Any]]:
            return 200, serializers.ResultPart(await read_on(call_id, access, **query.validated_data)).data

        return defer(request, read)
