"""A sign-in service, and an MCP server that takes its tokens. Every attribute may be changed while they run."""

import asyncio
import hashlib
import json
import secrets
from base64 import b64decode, urlsafe_b64encode
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode

import jwt
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.routing import Route

from tests.fakes.mcp import FakeMcp, Status, text, tool
from tests.fakes.server import Server

ENTRA = "/tenant/oauth2/v2.0"
"""Below this path it has Entra's rules, in a tenant where only admins may consent."""


def _encoded(data):
    return urlsafe_b64encode(data).decode().rstrip("=")


def _error(code, status=400, **more):
    return JSONResponse({"error": code, **more}, status)


@dataclass(eq=False)
class Grant:
    account: str
    client_id: str
    scopes: list
    refresh_token: str = ""
    access_tokens: set = field(default_factory=set)
    revoked: bool = False


class FakeSignIn:
    """`/authorize` shows a page, or with `account=NAME` consents at once."""

    def __init__(self):
        self.metadata = {}  # Laid over the usual. None takes a field out.
        self.clients = {"entered": {"client_secret": "entered-secret"}}
        self.expires_in = 3600
        self.refresh_seconds = 0
        self.rotates = True  # Otherwise a refresh's reply has no refresh token.
        self.gives_refresh_token = True
        self.revokes_whole_account = False
        self.scope_separator = " "  # GitHub's is a comma.
        self.dead_grant = None  # A vendor's own status and body, in place of invalid_grant.
        self.faults = {"token": [], "revoke": []}  # Each is a status and a body, and is used once.
        self.grants, self.asked, self.issued = [], [], []
        self._codes = {}
        routes = {
            "/.well-known/oauth-authorization-server": self._describe,
            "/register": self._register,
            "/authorize": self._authorize,
            "/token": self._token,
            "/revoke": self._revoke,
            f"{ENTRA}/authorize": self._authorize,
            f"{ENTRA}/token": self._token,
        }
        self.server = Server(Starlette(routes=[Route(*route, methods=["GET", "POST"]) for route in routes.items()]))
        self.url = self.server.url

    @property
    def endpoints(self):
        paths = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
        return {f"{name}_endpoint": f"{self.url}/{path}" for name, path in paths.items()}

    def seen(self, what):
        """The forms of requests to a path, or with a grant type."""
        return [form for path, form in self.asked if what in (path, form.get("grant_type"))]

    def grant_of(self, access_token):
        return next((it for it in self.grants if access_token in it.access_tokens and not it.revoked), None)

    def live_accounts(self):
        return sorted(grant.account for grant in self.grants if not grant.revoked)

    def end_access_tokens(self):
        for grant in self.grants:
            grant.access_tokens.clear()

    def _secret(self):
        self.issued.append(f"mark{secrets.token_hex(12)}")
        return self.issued[-1]

    async def _describe(self, request):
        usual = {
            "issuer": self.url,
            **self.endpoints,
            "registration_endpoint": f"{self.url}/register",
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic"],
            "authorization_response_iss_parameter_supported": True,
        }
        return JSONResponse({name: value for name, value in (usual | self.metadata).items() if value is not None})

    async def _register(self, request):
        client = {**await request.json(), "client_id": secrets.token_hex(8), "client_secret": self._secret()}
        self.asked.append(("register", client))
        self.clients[client["client_id"]] = client
        return JSONResponse(client, 201)

    async def _authorize(self, request):
        asked = dict(request.query_params)
        if "account" not in asked:
            link = f"/authorize?{urlencode({**asked, 'account': 'ada'})}".replace("&", "&amp;")
            return HTMLResponse(f'<link rel="icon" href="data:,"><a href="{link}">Allow</a>')
        self.asked.append(("authorize", asked))
        if asked["redirect_uri"] not in self.clients[asked["client_id"]].get("redirect_uris", [asked["redirect_uri"]]):
            return _error("invalid_request")
        if request.url.path.startswith(ENTRA) and asked.get("prompt") == "consent":
            return HTMLResponse("AADSTS90095: Need admin approval", 403)
        code = secrets.token_hex(12)
        self._codes[code] = asked
        answer = {"code": code, "state": asked["state"], "iss": self.url}
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode(answer)}", 302)

    async def _read(self, request, path):
        """The form, its client's id, and a refusal if there is one."""
        form = dict(parse_qsl((await request.body()).decode()))
        self.asked.append((path, form))
        basic = b64decode(request.headers.get("authorization", "").removeprefix("Basic ")).decode()
        client_id, secret = (
            map(unquote, basic.split(":")) if basic else (form.get("client_id"), form.get("client_secret"))
        )
        if self.faults[path]:
            status, body = self.faults[path].pop(0)
            return form, client_id, JSONResponse(body, status)
        known = client_id in self.clients and self.clients[client_id].get("client_secret") == secret
        if known and (key := self.clients[client_id].get("public_key")):
            named = {"audience": self.url, "issuer": client_id, "subject": client_id}
            if request.url.path.startswith(ENTRA):
                named["audience"] = str(request.url)
                thumbprint = _encoded(hashlib.sha1(self.clients[client_id]["certificate"]).digest())
                known = jwt.get_unverified_header(form["client_assertion"]).get("x5t") == thumbprint
            jwt.decode(form["client_assertion"], key, ["ES256", "RS256"], {"require": ["exp", "jti"]}, **named)
        return form, client_id, None if known else _error("invalid_client", 401)

    async def _token(self, request):
        form, client_id, refusal = await self._read(request, "token")
        if refusal:
            return refusal
        if form["grant_type"] == "refresh_token":
            return await self._refresh(form["refresh_token"], client_id)
        if form["grant_type"] == "client_credentials":
            return self._issue(self._new_grant("robot", client_id, form), refresh=False)
        asked = self._codes.pop(form["code"], {})
        challenge = _encoded(hashlib.sha256(form["code_verifier"].encode()).digest())
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (challenge, form["redirect_uri"]):
            return _error("invalid_grant")
        return self._issue(self._new_grant(asked["account"], client_id, asked), refresh=self.gives_refresh_token)

    def _new_grant(self, account, client_id, asked):
        self.grants.append(Grant(account, client_id, asked.get("scope", "").split()))
        return self.grants[-1]

    async def _refresh(self, token, client_id):
        grant = next((it for it in self.grants if (it.refresh_token, it.client_id) == (token, client_id)), None)
        if grant is None or grant.revoked:
            if self.dead_grant:
                return JSONResponse(self.dead_grant[1], self.dead_grant[0])
            return _error("invalid_grant", error_description=f"{token} is not known.")
        reply = self._issue(grant, refresh=self.rotates)
        await asyncio.sleep(self.refresh_seconds)
        return reply

    def _issue(self, grant, *, refresh):
        claims = _encoded(
            json.dumps({"sub": f"id-{grant.account}", "email": f"{grant.account}@vendor.example"}).encode()
        )
        reply = {"access_token": self._secret(), "expires_in": self.expires_in, "id_token": f"e30.{claims}."}
        grant.access_tokens.add(reply["access_token"])
        if refresh:
            reply["refresh_token"] = grant.refresh_token = self._secret()
        return JSONResponse({**reply, "token_type": "Bearer", "scope": self.scope_separator.join(grant.scopes)})

    async def _revoke(self, request):
        form, _, refusal = await self._read(request, "revoke")
        named = [it for it in self.grants if form["token"] in (it.refresh_token, *it.access_tokens) and not refusal]
        for grant in self.grants:
            grant.revoked |= grant in named or (
                self.revokes_whole_account and any(grant.account == it.account for it in named)
            )
        return refusal or JSONResponse({})


class ProtectedMcp(FakeMcp):
    """`whoami` names the token's account. `export` takes the scope `export` as well."""

    def __init__(self):
        super().__init__([tool("whoami"), tool("export"), tool("update", "write")], era="modern")
        self.service = FakeSignIn()
        self.handlers["whoami"] = lambda call: text(self.service.grant_of(call.request.key).account)

    def stop(self):
        super().stop()
        self.service.server.stop()

    def _denial(self, request):
        if request.path.startswith("/.well-known/oauth-protected-resource"):
            return Status(200, {"resource": self.url, "authorization_servers": [self.service.url]})
        grant = self.service.grant_of(request.key)
        if grant is None:
            challenge = (
                f'Bearer resource_metadata="{self.server.url}/.well-known/oauth-protected-resource", scope="read"'
            )
            return Status(401, {"error": f"{request.key} is not valid."}, {"www-authenticate": challenge})
        if request.params.get("name") == "export" and "export" not in grant.scopes:
            return Status(403, {}, {"www-authenticate": 'Bearer error="insufficient_scope", scope="export"'})
        return None
