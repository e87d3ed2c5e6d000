"""One person at a Google connector, for synchronous tests."""

from dataclasses import replace
from functools import cache

from connectors.demo.fakes.google.exchange import FakeAccount
from connectors.upstream import loop
from connectors.upstream.google.accounts import Account, GoogleCaller
from connectors.upstream.google.discovery.documents import read_api
from connectors.upstream.google.errors import SignInAgain
from connectors.upstream.google.scopes import SERVICES
from connectors.upstream.google.source import GoogleSource
from connectors.upstream.google.workspace import Workspace
from connectors.upstream.source import EgressPolicy, Endpoint, ToolCall
from people.packed import unpack
from tests.connectors.upstream.google import contract
from vault.secret import Secret

EVERYTHING = Workspace(writable=frozenset(SERVICES))


@cache
def real_apis():
    return tuple(map(read_api, contract.documents().values()))


class Desk:
    def __init__(self, fake, url):
        self.fake, self.source = fake, GoogleSource()
        self.endpoint = Endpoint("google", "google", url, egress=EgressPolicy(allow_loopback=True))
        self.workspace, self.accounts, self.refused = EVERYTHING, {}, []
        self.lacks_scopes = False
        """The test sends a token that it knows to lack the scope."""

    def configure(self, **settings):
        self.workspace = replace(self.workspace, **settings)

    def connect(self, alias, email, scopes=EVERYTHING.scopes):
        self.fake.accounts.setdefault(email, FakeAccount(email, email))
        held = [self.fake.sign_in.issue(email, list(scopes))]

        async def token(refused):
            if refused:
                self.refused.append(refused.reveal())
                if email in self.fake.sign_in.revoked:
                    raise SignInAgain("The sign-in is over.")
                held.append(self.fake.sign_in.issue(email, list(scopes)))
            return Secret(held[-1])

        self.accounts[alias] = Account(alias, email, frozenset(scopes), token)
        return held[0]

    def ask(self, method, *args):
        endpoint = replace(self.endpoint, configuration=self.workspace)
        caller = GoogleCaller("alice", accounts=tuple(self.accounts.values()))
        return loop.run(getattr(self.source, method)(endpoint, caller, *args))

    def reply(self, tool, /, *, read_only=False, **arguments):
        reply = self.ask("call_tool", ToolCall(tool, arguments, read_only=read_only))
        return replace(reply, result=unpack(reply.result))

    def call(self, tool, /, **arguments):
        result = self.reply(tool, **arguments).result
        assert not result["isError"], result["content"]
        return result["structuredContent"]

    def error(self, tool, /, **arguments):
        result = self.reply(tool, **arguments).result
        assert result["isError"], result["content"]
        return result["structuredContent"]["error"]

    @property
    def writes(self):
        return [request for request in self.fake.requests if request.verb != "GET"]
