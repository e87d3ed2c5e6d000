"""A client with a private key in place of the secret."""

from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.connectors.registry.oauth.signing_in import CONNECTOR, draft, live, make_live, ok, run_revocations, whoami
from tests.fakes.oauth import ENTRA
from tests.support.agents import open_run

PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER
CLIENT = {"client_id": "entered", "grant": "client_credentials", "scopes": "read"}


def pem(key, form=serialization.PrivateFormat.PKCS8, lock=None):
    return key.private_bytes(serialization.Encoding.PEM, form, lock or serialization.NoEncryption()).decode()


def certificate_of(key):
    name, day = x509.Name.from_rfc4514_string("CN=Sample"), datetime(2020, 1, 1, tzinfo=UTC)
    return x509.CertificateBuilder(name, name, key.public_key(), 1, day, day.replace(2999)).sign(key, hashes.SHA256())


def test_the_key_signs_for_tokens_renewals_and_revocation_and_is_never_sent(acme, fake, service):
    admin = acme.api(acme.ada)
    first, second = ec.generate_private_key(ec.SECP256R1()), rsa.generate_private_key(65537, 2048)
    service.clients["entered"] = {"public_key": first.public_key()}
    saved = "\ufeff" + pem(first).replace("\n", "\r\n")
    draft(admin, fake.url, key_mode="company", oauth_client={**CLIENT, "client_secret": saved})
    make_live(admin)
    run = open_run(acme.api(acme.ben))
    assert whoami(run) == "robot"

    pasted = pem(second, serialization.PrivateFormat.TraditionalOpenSSL).replace("\n", "")
    for secret, known in [
        ("plain", {"client_secret": "plain"}),
        (pasted, {"public_key": second.public_key()}),
    ]:
        service.clients["entered"] = known
        ok(admin.patch(CONNECTOR, json={"oauth_client": {"client_secret": secret}}))
        service.end_access_tokens()
        assert whoami(run) == "robot"
    assert ["client_assertion" in form for form in service.seen("client_credentials")] == [True, False, True]

    acme.organisation_id = acme.organisation.pk
    ok(admin.post(f"{CONNECTOR}/disconnect"))
    assert run_revocations(acme) == [("disconnected", "revoked")]
    assert "PRIVATE" not in repr([service.asked, [event.data for event in acme.events()]])


EC_KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


def test_a_member_signs_in_at_entra_through_a_client_with_a_certificate(acme, ada, fake, service):
    key = rsa.generate_private_key(65537, 2048)
    own = certificate_of(key)
    service.clients["entered"] = {"public_key": key.public_key(), "certificate": own.public_bytes(DER)}
    client = {
        "client_id": "entered",
        "client_secret": (certificate_of(OTHER_KEY).public_bytes(PEM) + own.public_bytes(PEM)).decode() + pem(key),
        "scopes": "read offline_access",
        "issuer": service.url,
        "authorization_endpoint": f"{service.url}{ENTRA}/authorize",
        "token_endpoint": f"{service.url}{ENTRA}/token",
    }
    live(ada, fake.url, oauth_client=client)
    service.end_access_tokens()
    assert whoami(open_run(acme.api(acme.ada))) == "ada"
    assert "PRIVATE" not in repr(service.asked)


@pytest.mark.parametrize(
    ("secret", "grant", "words"),
    [
        (pem(EC_KEY) + certificate_of(OTHER_KEY).public_bytes(PEM).decode(), "authorization_code", "another private"),
        (certificate_of(EC_KEY).public_bytes(PEM).decode(), "client_credentials", "whole RSA or EC key"),
        (pem(EC_KEY)[:90], "client_credentials", "whole RSA or EC key"),
        (pem(EC_KEY, lock=serialization.BestAvailableEncryption(b"word")), "client_credentials", "no passphrase"),
        (pem(ed25519.Ed25519PrivateKey.generate()), "client_credentials", "RSA or EC"),
    ],
    ids=["another's certificate", "only a certificate", "cut short", "locked", "another kind"],
)
def test_a_key_that_cannot_sign_is_refused_with_the_cause(shared_admin, secret, grant, words):
    client = {**CLIENT, "grant": grant, "client_secret": secret}
    body = {"name": "A", "address": "http://127.0.0.1:9/mcp", "key_format": "oauth", "key_mode": "company"}
    reply = shared_admin.post("/api/connectors", json={**body, "oauth_client": client})
    assert reply.status_code == 400
    assert words in reply.json()["message"]
