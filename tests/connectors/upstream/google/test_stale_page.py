from tests.connectors.console.pages.connectors.browsing import visit
from tests.connectors.upstream.google.office import CONNECTOR, Office


def test_a_stale_google_tab_keeps_a_limit_that_was_set_meanwhile(acme, fake):
    office = Office(acme, fake)
    stale = visit(office.ada, "/connectors/google/google")
    office.change(writable=["docs", "drive"], outbound_allowlist=["acme.example"])
    answer = stale.send(office.ada, "gmail", docs="off")
    assert answer.status == 200, answer.text
    saved = office.ada.get(CONNECTOR).json()
    assert (saved["writable"], saved["outbound_allowlist"]) == (["drive"], ["acme.example"])
    assert "docs" not in saved["services"]
