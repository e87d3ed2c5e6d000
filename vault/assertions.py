"""A client whose secret is a private key proves itself with a signed JWT (RFC 7523). The key is never sent."""

import asyncio
import re
import secrets
import time
from base64 import b64decode
from contextlib import suppress

import jwt
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.serialization import load_der_private_key
from jwt.utils import base64url_encode

from vault.secret import Secret

# A field of one line drops a PEM's line breaks, so they are not needed.
_PEM = re.compile(r"-----BEGIN (?:RSA |EC )?PRIVATE KEY-----([^-]+)-----END")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END")
_CURVES = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
_LIFE_SECONDS = 300

PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


def is_private_key(secret: Secret) -> bool:
    return "PRIVATE KEY-----" in secret.reveal()


def has_certificate(secret: Secret) -> bool:
    return "CERTIFICATE-----" in secret.reveal()


def check_private_key(secret: Secret) -> None:
    key, _ = _read_private_key(secret)
    if has_certificate(secret) and not _thumbprint(secret, key):
        raise ValueError("The certificate is not whole, or belongs to another private key.")


def _read_private_key(secret: Secret) -> tuple[PrivateKey, str]:
    """The key and the algorithm that it signs with."""
    found = _PEM.search(secret.reveal())
    try:
        key = load_der_private_key(b64decode(found[1]), None) if found else None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if isinstance(key, rsa.RSAPrivateKey):
        return key, "RS256"
    if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in _CURVES:
        return key, _CURVES[key.curve.name]
    raise ValueError("The private key must be a whole RSA or EC key in PEM form, with no passphrase.")


def _thumbprint(secret: Secret, key: PrivateKey) -> dict[str, str]:
    """The header that names the key's certificate, which may come in a chain. Entra finds the key by it."""
    for text in _CERTIFICATE.findall(secret.reveal()):
        with suppress(ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
            certificate = x509.load_der_x509_certificate(b64decode(text))
            if certificate.public_key() == key.public_key():
                return {"x5t": base64url_encode(certificate.fingerprint(SHA1())).decode()}  # noqa: S303
    return {}


async def sign_assertion(secret: Secret, client_id: str, audience: str) -> str:
    key, algorithm = await asyncio.to_thread(_read_private_key, secret)
    now = int(time.time())
    claims = {"iss": client_id, "sub": client_id, "aud": audience, "jti": secrets.token_urlsafe(16)}
    times = {"iat": now, "nbf": now, "exp": now + _LIFE_SECONDS}
    return jwt.encode({**claims, **times}, key, algorithm, _thumbprint(secret, key))
