"""With no mail server no link reaches a log, no page claims a mail, and the operator's commands are the way in."""

import re

import pytest

from config import environment
from tests.people.browsing import mails_to, new_address, submit
from tests.support.factories import PASSWORD
from tests.support.processes import Site

NO_MAIL = "django.core.mail.backends.dummy.EmailBackend"


@pytest.mark.parametrize("url", ["", "consolemail://"])
@pytest.mark.parametrize(("development", "backend"), [("0", "dummy"), ("1", "console")])
def test_mail_is_printed_only_in_development(monkeypatch, url, development, backend):
    monkeypatch.setenv("EMAIL_URL", url)
    monkeypatch.setenv("PATCHBAY_DEV", development)
    assert environment.mail()["EMAIL_BACKEND"] == f"django.core.mail.backends.{backend}.EmailBackend"


def test_pages_say_so_and_an_invitation_waits_for_a_server(acme, settings):
    ada, email, working = acme.session(acme.ada), new_address(), settings.EMAIL_BACKEND
    pages = ["/accounts/password/reset/", "/accounts/password/reset/done/", "/people/invite"]
    assert not any("no mail server" in ada.get(page).text for page in pages)
    settings.EMAIL_BACKEND = NO_MAIL
    assert all("no mail server" in ada.get(page).text for page in pages)
    for page in ("/", "/approvals", "/people/invite", "/people/invitations", "/profile"):
        assert not re.search(r"(?i)(gets? an? (new )?|by )e?mail", ada.get(page).raise_for_status().text), page
    ada.post("/api/invitations", json={"email": email}).raise_for_status()
    assert mails_to(email) == []
    assert [it["mailed"] for it in ada.get("/api/invitations").json()["results"]] == [False]
    settings.EMAIL_BACKEND = working
    assert len(mails_to(email)) == 1


@pytest.mark.slow
def test_a_deployments_logs_hold_no_link(tmp_path):
    with Site(tmp_path, PATCHBAY_LOG_LEVEL="info") as site:
        web, worker = site.web(), site.launch("worker")
        web.wait_for_output("patchbay setup-link")
        browser, email = web.client(), new_address()
        link = site.run("setup-link", PATCHBAY_PUBLIC_URL=web.url)[1].strip()
        assert submit(browser, link, organisation="Acme", email=email, password=PASSWORD).status_code == 302
        csrf = {"X-CSRFToken": browser.cookies["csrftoken"]}
        browser.post("/api/invitations", json={"email": new_address()}, headers=csrf).raise_for_status()
        assert submit(browser, "/accounts/password/reset/", email=email).status_code == 302
        for job in ("mail_invitations", "mail_reset_link"):
            worker.wait_for_output(rf"{job}\S+ succeeded")
        assert not re.search(r"pb[si]_|/reset/key/", web.output + worker.output)
