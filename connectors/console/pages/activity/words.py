"""How calls are described, the same on every page."""

from connectors.broker.approvals import standing
from connectors.broker.models import Approval, StandingApproval, Status
from connectors.registry.key_choice import KeyKind

KEYS: dict[str, str] = {
    KeyKind.COMPANY: "The company's key",
    KeyKind.COMPANY_ACTING_FOR: "The company's key, saying who is asking",
    KeyKind.PERSONAL: "The person's own key",
    KeyKind.NONE: "No key",
}

_OUTCOMES: dict[str, tuple[str, str]] = {
    Status.WAITING: ("Waiting for another approver", "warning"),
    Status.RUNNING: ("Approved, running", "info"),
    Status.OK: ("Approved and done", "success"),
    Status.TOOL_ERROR: ("Approved, tool error", "danger"),
    Status.FAILED: ("Approved, failed", "danger"),
    Status.REFUSED: ("Not sent", "danger"),
    Status.REJECTED: ("Rejected", "neutral"),
}


def outcome_of(approval: Approval, state: str) -> dict[str, str]:
    if approval.call.code == "outcome_unknown":
        return {"label": "Approved, outcome unknown", "tone": "warning"}
    if state == Status.WAITING and approval.send_at:
        return {"label": "Approved, waiting for the server", "tone": "info"}
    label, tone = _OUTCOMES.get(state, ("Lapsed", "neutral"))
    return {"label": label, "tone": tone}


def given_in_words(given: StandingApproval) -> str:
    [shown] = standing.shown([given])
    what = f"{given.agent} may use {', '.join(given.tool_names)} in {given.connector}"
    return (
        f"Approved ahead: {what}, {given.calls_per_day:,} a day, until {given.expires_at:%F %R} UTC. {shown.sentence}"
    )
