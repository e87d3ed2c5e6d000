"""An OpenID Connect provider that says whatever a test tells it to."""

import hashlib
import json
import secrets
import time
from base64 import b64decode, urlsafe_b64encode
from functools import cache
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from tests.fakes.server import Server

CLIENT_ID = "patchbay:tests"


@cache
def signing_key(name):
    return ec.generate_private_key(ec.SECP256R1())


def signed(claims, key="ours", **header):
    return jwt.encode(claims, signing_key(key), "ES256", {"kid": "ours", **header})


class FakeProvider:
    def __init__(self):
        self._server = Server(self._serve)
        self.url = self._server.url
        self.reset()

    def reset(self):
        self.issuer = self.url
        self.secret = "sample secret+/:%"
        self.configuration = {}  # Laid over the honest one.
        self.details = None  # What the userinfo endpoint gives.
        self.replies = {}  # By path: a status, a body and headers, in place of the honest answer.
        self.vendor = ""  # "okta" keeps email_verified for userinfo; "google" signs nobody in again, and gives no time.
        self.sign = signed
        self.asked = {}
        self.paths = []
        self._codes = {}

    def stop(self):
        self._server.stop()

    def approve(self, authorization_url, **claims):
        """Where it sends the browser back to. A claim of None is left out."""
        self.asked = asked = dict(parse_qsl(urlsplit(authorization_url).query))
        now, code = int(time.time()), secrets.token_hex(8)
        honest = {"iss": self.issuer, "aud": asked["client_id"], "nonce": asked["nonce"], "email_verified": True}
        claims = {**honest, "iat": now, "exp": now + 300, "auth_time": now, **claims}
        if self.vendor == "google":
            assert asked.get("prompt", "none") in ("none", "consent", "select_account")
            claims = {"hd": "sample.example", **claims, "auth_time": None}
        self._codes[code] = asked, {name: value for name, value in claims.items() if value is not None}
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    async def _serve(self, scope, receive, send):
        form = dict(parse_qsl((await receive())["body"].decode()))
        self.paths.append(scope["path"])
        status, body, *headers = self.replies.get(scope["path"]) or self._answer(scope, form)
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send(
            {"type": "http.response.body", "body": body if isinstance(body, bytes) else json.dumps(body).encode()}
        )

    def _answer(self, scope, form):
        if scope["path"] == "/token":
            return self._token(dict(scope["headers"]).get(b"authorization"), form)
        if scope["path"] == "/keys":
            key = jwt.algorithms.ECAlgorithm.to_jwk(signing_key("ours").public_key(), as_dict=True)
            return 200, {"keys": [{**key, "kid": "ours"}, {"kty": "oct", "kid": "shared", "k": "a" * 44}]}
        if scope["path"] == "/userinfo":
            return 200, self.details or self._own_details
        endpoints = {
            "authorization_endpoint": "authorize",
            "token_endpoint": "token",
            "jwks_uri": "keys",
            "userinfo_endpoint": "userinfo",
        }
        addresses = {name: f"{self.url}/{path}" for name, path in endpoints.items()}
        return 200, {"issuer": self.issuer, **addresses, **self.configuration}

    def _token(self, basic, form):
        self.used_basic = bool(basic)
        given = list(map(unquote, b64decode(basic[6:]).decode().split(":"))) if basic else [form["client_secret"]]
        if given[-1] != self.secret:
            return 401, {"error": "invalid_client", "error_description": f"{given[-1]} is wrong"}
        asked, claims = self._codes.pop(form["code"], ({}, {}))
        challenge = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        if (challenge, form["redirect_uri"]) != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return 400, {"error": "invalid_grant"}
        self._own_details = {"sub": claims.get("sub")}
        if self.vendor == "okta":
            self._own_details |= {"email": claims["email"], "email_verified": claims.pop("email_verified")}
        return 200, {"access_token": "sample-access-token", "token_type": "Bearer", "id_token": self.sign(claims)}
