"""Standing approvals on Ask."""

from tests.support.ask import ask, calling, play
from tests.support.standing import give


def test_a_write_that_is_approved_ahead_does_not_wait(model, crm, alice):
    give(alice, tools=["update_lead"], calls_per_day=1)
    play(model, *(calling("update_lead", id=number, status="won") for number in (1, 2)))
    page = ask(alice, then="waiting").page()
    assert [call.arguments for call in crm.calls] == [{"id": 1, "status": "won"}]
    assert "are used up" in page
    assert "Approve calls like this ahead" in page
