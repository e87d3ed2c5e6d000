"""The fake's OAuth, driven by oauthlib's client."""

import httpx
import jwt
import pytest
from oauthlib.oauth2 import WebApplicationClient

from connectors.demo.fakes.google.samples import ALICE, BEN
from connectors.demo.fakes.google.sign_in import CLIENT_ID, CLIENT_SECRET
from connectors.upstream.google.scopes import scopes

BACK = "http://127.0.0.1:8000/callback"
DRIVE, GMAIL = sorted(scopes("drive.readonly", "gmail.readonly"))


@pytest.fixture
def web(fake):
    with httpx.Client(base_url=fake.url, trust_env=False, verify=False) as client:
        yield client


def consent(web, email, ticked, *, verifier="v" * 43, **extra):
    client = WebApplicationClient(CLIENT_ID)
    challenge = {"code_challenge": client.create_code_challenge("v" * 43, "S256"), "code_challenge_method": "S256"}
    asked = ["openid", "email", DRIVE, GMAIL]
    url = client.prepare_request_uri(
        "https://accounts.google.com/o/oauth2/v2/auth", BACK, asked, "s", access_type="offline", **challenge, **extra
    ).removeprefix("https:/")
    assert f'name="scope" value="{GMAIL}" checked' in web.get(url).text
    back = web.post(url, data={"account": email, "scope": ticked, "decision": "allow"}).headers["location"]
    client.parse_request_uri_response(back.replace("http:", "https:"), state="s")
    body = client.prepare_request_body(redirect_uri=BACK, code_verifier=verifier)
    first, again = (
        web.post("/oauth2.googleapis.com/token", content=body, auth=(CLIENT_ID, CLIENT_SECRET)) for _ in range(2)
    )
    assert again.json()["error"] == "invalid_grant"
    return first.json()


def refresh(web, tokens, secret=CLIENT_SECRET):
    form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    return web.post("/oauth2.googleapis.com/token", data=form, auth=(CLIENT_ID, secret)).json()


def test_consent_gives_tokens_for_the_chosen_account_and_the_ticked_scopes(web):
    tokens = consent(web, BEN, [DRIVE])
    assert jwt.decode(tokens["id_token"], CLIENT_SECRET, ["HS256"], audience=CLIENT_ID)["email"] == BEN
    assert {DRIVE, GMAIL} & set(tokens["scope"].split()) == {DRIVE}
    bearer = {"Authorization": f"Bearer {refresh(web, tokens)['access_token']}"}
    assert web.get("/www.googleapis.com/drive/v3/about", headers=bearer).json()["user"]["emailAddress"] == BEN
    assert web.get("/gmail.googleapis.com/gmail/v1/users/me/profile", headers=bearer).status_code == 403
    assert refresh(web, tokens, "wrong")["error"] == "invalid_client"
    assert consent(web, BEN, [], verifier="w" * 43)["error"] == "invalid_grant"
    assert "refresh_token" not in consent(web, BEN, [DRIVE])
    assert DRIVE in consent(web, BEN, [GMAIL], include_granted_scopes="true")["scope"].split()


def test_revoking_one_token_ends_all_of_that_accounts_grants(web):
    old, new, bens = (consent(web, email, [DRIVE], prompt="consent") for email in (ALICE, ALICE, BEN))
    statuses = [
        web.post("/oauth2.googleapis.com/revoke", data={"token": old["access_token"]}).status_code for _ in range(2)
    ]
    assert statuses == [200, 400]
    assert refresh(web, new)["error"] == "invalid_grant"
    assert "access_token" in refresh(web, bens)


def test_cancelling_returns_and_a_foreign_address_does_not(web):
    url, asked = (
        "/accounts.google.com/o/oauth2/v2/auth",
        {"client_id": CLIENT_ID, "response_type": "code", "scope": "<b>"},
    )
    assert "<b>" not in web.get(url, params={**asked, "redirect_uri": BACK}).text
    cancelled = web.post(url, params={**asked, "redirect_uri": BACK}, data={"decision": "deny"})
    assert cancelled.headers["location"].startswith(f"{BACK}?error=access_denied")
    assert "redirect_uri_mismatch" in web.get(url, params={**asked, "redirect_uri": "https://evil.example"}).text
