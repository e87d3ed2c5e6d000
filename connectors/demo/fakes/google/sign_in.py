"""The fake Google's sign-in: its consent pages, codes and tokens."""

import hashlib
import hmac
import secrets
import time
from base64 import b64decode, urlsafe_b64encode
from collections.abc import Callable
from html import escape
from urllib.parse import unquote, urlencode, urlsplit

import jwt

from connectors.demo.fakes.google.exchange import FakeAccount, FakeAnswer, FakeRequest, Json, as_json

_MEANINGS = {
    "drive.readonly": "See your Drive files",
    "drive": "See, change and delete your Drive files",
    "gmail.readonly": "Read your mail",
    "gmail.modify": "Read, write and send your mail",
    "calendar.readonly": "See your calendars",
    "calendar.events": "Change your events",
    "spreadsheets.readonly": "See your spreadsheets",
    "spreadsheets": "Change your spreadsheets",
    "documents.readonly": "See your documents",
    "documents": "Change your documents",
    "tasks.readonly": "See your tasks",
    "tasks": "Change your tasks",
}
_STYLE = """
:root{color-scheme:light dark}body{font:1rem/1.5 system-ui,sans-serif;max-width:30rem;margin:2rem auto;padding:0 1rem}
h1{font-size:1.5rem}fieldset{border:1px solid #888;border-radius:.5rem;margin:1rem 0;min-width:0}
label{display:block;padding:.3rem 0;overflow-wrap:anywhere}button{font:inherit;padding:.4rem 1.2rem}
"""


def consent_page(emails: list[str], hint: str, scopes: list[str]) -> FakeAnswer:
    chosen = hint if hint in emails else emails[0]
    accounts = "".join(_choice("radio", "account", email, email, email == chosen) for email in emails)
    boxes = "".join(_choice("checkbox", "scope", it, _MEANINGS.get(it.rpartition("/")[2], it), True) for it in scopes)
    form = (
        f'<form method="post"><fieldset><legend>Choose an account</legend>{accounts}</fieldset>'
        f"<fieldset><legend>Patchbay may</legend>{boxes or 'Learn your address'}</fieldset>"
        '<button name="decision" value="allow">Allow</button> '
        '<button name="decision" value="deny">Cancel</button></form>'
    )
    return _page(200, "Sign in to the sample Google", f"<p>This is not Google. Its accounts are made up.</p>{form}")


def stop_page(code: str) -> FakeAnswer:
    return _page(400, "Access blocked", f"<p>Error 400: {code}</p>")


def _choice(kind: str, name: str, value: str, label: str, checked: bool) -> str:
    box = f'<input type="{kind}" name="{name}" value="{escape(value)}"{" checked" * checked}>'
    return f"<label>{box} {escape(label)}</label>"


def _page(status: int, title: str, content: str) -> FakeAnswer:
    head = '<meta name="viewport" content="width=device-width,initial-scale=1"><link rel="icon" href="data:,">'
    page = f'<!doctype html><html lang="en">{head}<title>{title}</title><style>{_STYLE}</style>'
    return FakeAnswer(
        status, f"{page}<main><h1>{title}</h1>{content}</main></html>".encode(), "text/html; charset=utf-8"
    )


CLIENT_ID = "patchbay-demo.apps.googleusercontent.com"
CLIENT_SECRET = "sample-secret-of-the-made-up-google-project"
_IDENTITY = {"openid": "openid", "email": "https://www.googleapis.com/auth/userinfo.email"}


class SignIn:
    """All clients belong to one project, so revoking any token ends the account's whole grant."""

    def __init__(self, accounts: dict[str, FakeAccount]) -> None:
        self.accounts = accounts
        self.clients = {CLIENT_ID: CLIENT_SECRET}
        self.redirect_uris: set[str] = set()
        """While this is empty, any loopback address will do."""
        self.token_seconds = 3600
        self.refresh_tokens: dict[str, Json] = {}
        """Plain JSON, which a demo can keep between starts."""
        self.on_change: Callable[[], None] = lambda: None
        self.access_tokens: dict[str, Json] = {}
        self.revoked: list[str] = []
        self.refreshes = 0
        self._codes: dict[str, Json] = {}

    def answer(self, request: FakeRequest) -> FakeAnswer | None:
        form = {name: values[0] for name, values in request.form.items()} if "oauth2" in request.url else {}
        match request.verb, request.url:
            case _, "accounts.google.com/o/oauth2/v2/auth":
                return self._authorize(request, form)
            case "POST", "oauth2.googleapis.com/token":
                return self._token(request, form)
            case "POST", "oauth2.googleapis.com/revoke":
                token = form.get("token") or request.get("token")
                if not (grant := self.refresh_tokens.get(token) or self.access_tokens.get(token)):
                    return _error("invalid_token", "Token expired or revoked")
                self.revoke(grant["email"])
                return as_json({})
        return None

    def holder(self, token: str) -> tuple[str, frozenset[str]]:
        grant = self.access_tokens.get(token)
        return (
            (grant["email"], frozenset(grant["scopes"]))
            if grant and grant["until"] > time.time()
            else ("", frozenset())
        )

    def issue(self, email: str, scopes: list[str]) -> str:
        token = f"ya29.{secrets.token_urlsafe(32)}"
        self.access_tokens[token] = {"email": email, "scopes": scopes, "until": time.time() + self.token_seconds}
        return token

    def revoke(self, email: str) -> None:
        for held in (self.refresh_tokens, self.access_tokens, self._codes):
            for token in [token for token, grant in held.items() if grant["email"] == email]:
                del held[token]
        self.revoked.append(email)
        self.on_change()

    def _authorize(self, request: FakeRequest, form: dict[str, str]) -> FakeAnswer:
        back, asked = request.get("redirect_uri"), request.get("scope").split()
        local = not self.redirect_uris and urlsplit(back).hostname in ("127.0.0.1", "localhost", "::1")
        if request.get("client_id") not in self.clients:
            return stop_page("invalid_client")
        if not (back.isprintable() and (local or back in self.redirect_uris)):
            return stop_page("redirect_uri_mismatch")
        if request.get("response_type") != "code" or not asked:
            return stop_page("invalid_request")
        choices = [scope for scope in asked if scope not in (*_IDENTITY, *_IDENTITY.values())]
        if request.verb == "GET":
            return consent_page(list(self.accounts), request.get("login_hint"), choices)
        outcome = {"error": "access_denied"}
        if form.get("decision") == "allow" and form.get("account") in self.accounts:
            granted = [it for it in asked if it not in choices or it in request.form.get("scope", [])]
            outcome = {"code": self._code(request, form["account"], [_IDENTITY.get(it, it) for it in granted])}
        query = urlencode({**outcome, "state": request.get("state"), "iss": "https://accounts.google.com"})
        return FakeAnswer(302, headers=(("location", f"{back}{'&' if '?' in back else '?'}{query}"),))

    def _code(self, request: FakeRequest, email: str, scopes: list[str]) -> str:
        earlier = [grant for grant in self.refresh_tokens.values() if grant["email"] == email]
        if request.get("include_granted_scopes") == "true":
            scopes = sorted({*scopes, *(scope for grant in earlier for scope in grant["scopes"])})
        offline = request.get("access_type") == "offline" and (not earlier or "consent" in request.get("prompt"))
        code = f"4/{secrets.token_urlsafe(24)}"
        self._codes[code] = {"email": email, "scopes": scopes, "offline": offline, "asked": request}
        return code

    def _token(self, request: FakeRequest, form: dict[str, str]) -> FakeAnswer:
        client, secret = form.get("client_id", ""), form.get("client_secret", "")
        if (basic := request.headers.get("authorization", "")).startswith("Basic "):
            client, secret = map(unquote, b64decode(basic[6:]).decode().split(":", 1))
        if client not in self.clients or not hmac.compare_digest(self.clients[client].encode(), secret.encode()):
            return _error("invalid_client", "Unauthorized", 401)
        if form.get("grant_type") == "refresh_token":
            grant = self.refresh_tokens.get(form.get("refresh_token", ""))
            if not grant or grant["client"] != client:
                return _error("invalid_grant", "Token has been expired or revoked.")
            self.refreshes += 1
            return as_json(self._tokens(grant, client))
        if form.get("grant_type") != "authorization_code":
            return _error("unsupported_grant_type", "Invalid grant_type")
        grant = self._codes.pop(form.get("code", ""), None)
        if not grant or not _same_flow(grant["asked"], client, form):
            return _error("invalid_grant", "Bad Request")
        tokens = self._tokens(grant, client, nonce=grant["asked"].get("nonce"))
        if grant["offline"]:
            refresh = tokens["refresh_token"] = f"1//{secrets.token_urlsafe(32)}"
            self.refresh_tokens[refresh] = {"email": grant["email"], "scopes": grant["scopes"], "client": client}
            self.on_change()
        return as_json(tokens)

    def _tokens(self, grant: Json, client: str, nonce: str = "") -> Json:
        email, scopes, now = grant["email"], grant["scopes"], int(time.time())
        tokens = {"access_token": self.issue(email, scopes), "expires_in": self.token_seconds}
        if "openid" in scopes:
            claims = {"iss": "https://accounts.google.com", "aud": client, "iat": now, "exp": now + 3600}
            claims |= {"sub": self.accounts[email].subject, "email": email, "email_verified": True}
            # Google signs with RSA. A token taken straight from the token endpoint needs no check of its signature.
            tokens["id_token"] = jwt.encode(claims | ({"nonce": nonce} if nonce else {}), CLIENT_SECRET, "HS256")
        return {**tokens, "scope": " ".join(scopes), "token_type": "Bearer"}


def _same_flow(asked: FakeRequest, client: str, form: dict[str, str]) -> bool:
    proof = form.get("code_verifier", "")
    if asked.get("code_challenge_method") == "S256":
        proof = urlsafe_b64encode(hashlib.sha256(proof.encode()).digest()).decode().rstrip("=")
    expected = asked.get("client_id"), asked.get("redirect_uri"), asked.get("code_challenge")
    return expected == (client, form.get("redirect_uri"), proof)


def _error(code: str, description: str, status: int = 400) -> FakeAnswer:
    return as_json({"error": code, "error_description": description}, status)
