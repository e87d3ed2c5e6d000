"""A call's status and result, in the form that its agent gets."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from connectors.broker.gate.reading import Reading
from connectors.broker.models import Status

REDACTION_FAILED = "redaction_failed"

_ERRORS: dict[str, tuple[int, str]] = {
    "invalid_arguments": (422, "invalid"),
    "scope_missing": (403, "refused"),
    "rate_limited": (429, "refused"),
    "upstream_timeout": (504, "upstream"),
    REDACTION_FAILED: (502, "upstream"),
    Status.FAILED: (502, "upstream"),
    Status.REFUSED: (403, "refused"),
    Status.REJECTED: (403, "refused"),
    Status.EXPIRED: (403, "refused"),
}


@dataclass(slots=True)
class Report:
    id: str
    status: str
    details: str
    connector: str
    tool: str
    read: Reading
    code: str = ""
    message: str = ""
    fix_url: str = ""
    result: dict[str, Any] | None = None
    approval: dict[str, Any] | None = None
    fields: dict[str, str] = field(default_factory=dict)
    pinned: bool = False
    rpc_code: int | None = None
    """Of the server's own error. Only whoever sent the call learns it."""
    needs: tuple[str, ...] = ()
    """The capabilities that such an error missed in the client."""
    held_back: bool = False
    """The call was sent, but its result is not for this reader. `code` says why."""
    carried_out_at: datetime | None = None
    """Set for a repeat that collects a call which had already ended."""
    retry_after: int = 0
    """The seconds for which the server has asked not to be called with this key."""
    redacted: dict[str, int] | None = None
    """How many of each kind were taken out, where the connector redacts."""

    def body(self) -> dict[str, Any]:
        body: dict[str, Any] = {
            "id": self.id,
            "status": self.status,
            "result": self.result,
            "details": f"{self.details} · {self.message}" if self.status == Status.REFUSED else self.details,
            "connector": self.connector or None,
            "tool": self.tool,
            "review_mode": bool(self.read),
            "conversation": self.read.summary(),
            "pinned": self.pinned,
        }
        if self.message:
            body["message"] = self.message
        if self.code:
            body.update(code=self.code, fix_url=self.fix_url or None)
        if self.retry_after:
            body["retry_after"] = self.retry_after
        if self.approval:
            body["approval"] = self.approval
        if self.redacted is not None:
            body["redacted"] = self.redacted
        if self.fields:
            body["fields"] = {name: [fault] for name, fault in self.fields.items()}
        return body

    def reply(self) -> tuple[int, dict[str, Any]]:
        """The status and body for whoever placed the call."""
        if error := _ERRORS.get(self.code) or _ERRORS.get(Status.REFUSED if self.held_back else self.status):
            return error[0], {"error": error[1], **self.body()}
        return 200 if self.status in (Status.OK, Status.TOOL_ERROR) else 202, self.body()
