"""A client for the suite's scenarios, made of Patchbay's wire. It plays the person, who consents to everything."""

import json
from urllib.parse import urlsplit
from uuid import uuid4

import httpx

from connectors.upstream.errors import AccessDenied, UpstreamError
from connectors.upstream.oauth import steps
from connectors.upstream.oauth.shapes import Setup
from connectors.upstream.source import Caller, EgressPolicy, Endpoint, ToolCall
from connectors.upstream.sources import close_all, source_for
from vault.secret import Secret

MOST_SIGN_INS = 3
ARGUMENTS = {"add_numbers": {"a": 1, "b": 2}}


async def accept_as_shown(questions):
    """A form shows its defaults. The wire carries them to the person, and the answer back."""

    def filled(question):
        fields = question["requestedSchema"].get("properties", {})
        return {name: field.get("default", True) for name, field in fields.items()}

    return {name: {"action": "accept", "content": filled(question)} for name, question in questions.items()}


class Client:
    def __init__(self, scenario, url, context):
        self.scenario, self.context = scenario, json.loads(context)
        egress = EgressPolicy(allow_loopback=True)
        self.endpoint = Endpoint(uuid4().hex, "mcp", url, key_format="oauth", egress=egress)
        self.setup = Setup(
            url,
            egress,
            redirect_uri="http://127.0.0.1:9/oauth/callback/suite",
            client_id=self.context.get("client_id", ""),
            client_secret=Secret(self.context.get("client_secret") or self.context.get("private_key_pem", "")),
            metadata_url="https://conformance-test.local/client-metadata.json",
        )
        self.tokens = self.registration = None

    async def run(self):
        """What went wrong, if anything did."""
        try:
            for _ in range(MOST_SIGN_INS):
                try:
                    return await self.use_tools()
                except AccessDenied as refusal:
                    await self.sign_in(refusal.scopes)
            return await self.use_tools()
        except UpstreamError as error:
            return error.message
        finally:
            await close_all()  # The suite's servers do not stop while a stream is open.

    async def sign_in(self, lacking):
        service = await steps.find_service(self.setup)
        scopes = list(dict.fromkeys([*(self.tokens.scopes if lacking else ()), *service.scopes, *lacking]))
        if "client-credentials" in self.scenario:
            self.tokens = await steps.sign_in_as_client(self.setup, service, scopes)
            return
        started = await steps.start(self.setup, service, scopes, self.registration)
        self.registration = started.registration or self.registration
        async with httpx.AsyncClient(trust_env=False, verify=False) as browser:
            answer = await browser.get(started.url.replace("//localhost:", "//127.0.0.1:", 1))
        self.tokens = await steps.finish(self.setup, started.pending, urlsplit(answer.headers["location"]).query)

    async def use_tools(self):
        source = source_for("mcp")
        caller = Caller("person", self.tokens and self.tokens.access, question_modes=("form",))
        listing = await source.list_tools(self.endpoint, caller)
        schemas = {tool["name"]: tool["inputSchema"] for tool in listing.tools}
        for name, arguments in self.calls(schemas):
            call = ToolCall(name, arguments, read_only=False, input_schema=schemas[name], on_questions=accept_as_shown)
            await source.call_tool(self.endpoint, caller, call)
        return ""

    def calls(self, schemas):
        if self.scenario == "json-schema-ref-no-deref":
            return []
        if self.scenario == "json-schema-2020-12-preservation":
            rich, echo = schemas
            return [(echo, {"schema": schemas[rich]})]
        asked = [(call["name"], call["arguments"]) for call in self.context.get("toolCalls", ())]
        return asked or [(name, ARGUMENTS.get(name, {})) for name in schemas]
