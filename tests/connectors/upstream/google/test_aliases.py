"""The profile page asks before an account is replaced or renamed."""

import pytest

from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME, BEN
from tests.connectors.console.pages.connectors.browsing import Page, press
from tests.connectors.registry.oauth.signing_in import run_revocations
from tests.connectors.upstream.google.office import consent

CONNECT = "/profile/connections/google/connect"


def emails(office):
    return {alias: account["account"] for alias, account in office.accounts().items()}


def sign_in(office, leaving, email):
    url = leaving.reply.headers["Refresh"].partition("url=")[2]
    return Page(office.alice.get(consent(url, email), follow_redirects=True))


@pytest.mark.parametrize(
    ("sent", "email", "asked", "after"),
    [
        ({"alias": " Home"}, BEN, "It would be disconnected", {"work": ALICE, "home": BEN}),
        ({"alias": "home", "again": "yes"}, BEN, f"{BEN} would take", {"work": ALICE, "home": BEN}),
        ({"alias": "office"}, ALICE, "It would be renamed office", {"office": ALICE, "home": ALICE_HOME}),
    ],
)
def test_no_account_makes_way_unasked(office, acme, sent, email, asked, after):
    page = press(office.alice, CONNECT, **sent)
    question = page if page.status == 409 else sign_in(office, page, email)
    assert asked in question.text
    run_revocations(acme)
    assert emails(office) == {"work": ALICE, "home": ALICE_HOME}
    assert not {ALICE, ALICE_HOME} & set(office.fake.sign_in.revoked)
    sign_in(office, question.send(office.alice, "replacing"), email)
    assert emails(office) == after


def test_a_yes_covers_only_the_account_that_was_named(office):
    leaving = press(office.alice, CONNECT, alias="home").send(office.alice, "replacing")
    assert "already connected as work" in sign_in(office, leaving, ALICE).text
    assert "Connected" in sign_in(office, press(office.alice, CONNECT, alias="home", again="yes"), ALICE_HOME).text
    assert emails(office) == {"work": ALICE, "home": ALICE_HOME}
