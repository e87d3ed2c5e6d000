"""One request to a destination, and what its answer means. Errors never quote its address, key or reply."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from connectors.console.destinations import formats
from connectors.console.destinations.models import DestinationKind
from connectors.console.destinations.targets import DestinationTarget, slack_api
from connectors.upstream import payload
from connectors.upstream.errors import Dropped, TimedOut, UpstreamError
from connectors.upstream.http.address import split_address
from connectors.upstream.http.fetch import fetch
from connectors.upstream.http.transport import read_start
from connectors.upstream.reasons import seconds_to_wait

NO_ADDRESS = "Its address is no longer kept. Enter its address and key again."

_READ_BYTES = 64 * 1024
_ADVICE = {
    401: "It does not accept the key.",
    403: "It does not accept the key.",
    404: "Check the address.",
    405: "Check the address.",
    410: "The address is no longer in use.",
    413: "It refuses even one record as too large. Raise its limit.",
    429: "It is limiting requests.",
}
_SPLUNK_CODES = {
    "1": "The token is disabled.",
    "7": "The token may not write to its index.",
    "10": "Turn off indexer acknowledgement for this token.",
}
_SPLUNK_TOOK_IT = (None, 0, 24, 25)  # The last two warn that its queues are filling.
_SLACK_ADVICE = {
    "missing_scope": "Give the bot the scopes chat:write, users:read and users:read.email.",
    "messages_tab_disabled": "Turn on the app's Messages tab.",
}
_NOT_IN_SLACK = ("users_not_found", "user_not_found", "user_disabled", "channel_not_found", "cannot_dm_bot")


class NotTaken(Exception):
    def __init__(
        self, message: str, *, wait: float | None = None, too_much: bool = False, too_large: bool = False
    ) -> None:
        super().__init__(message)
        self.message = message
        self.wait = wait
        """The seconds that it asked for."""
        self.too_much = too_much
        """A smaller batch might get through."""
        self.too_large = too_large
        """It said that the batch was too large, so a smaller one is tried at once."""


async def post(target: DestinationTarget, request: formats.Request) -> None:
    """Returns only if all of it was taken."""
    headers = {"Content-Type": "application/json", **request.headers}
    body = await _exchange(target, "POST", target.address.reveal(), headers, content=request.body)
    if target.kind == DestinationKind.WEBHOOK:
        return
    if re.match(rb"(?i)\s*<(!doctype|html)", body):
        raise NotTaken("It answered with a web page. Check the address.")
    answer = _object(body)
    if target.kind == DestinationKind.SPLUNK and answer.get("code") not in _SPLUNK_TOOK_IT:
        raise NotTaken(f"It refused the events. {_splunk_advice(answer)}".strip())
    partial = answer.get("partialSuccess")
    if (
        target.kind == DestinationKind.OTLP
        and isinstance(partial, dict)
        and partial.get("rejectedLogRecords") not in (None, 0, "0")
    ):
        # OTLP would have us move on, but it does not say which were lost, and none may be skipped.
        raise NotTaken("It rejected some of the records. Its own log says why.", too_much=True)
    if target.kind == DestinationKind.TEAMS and b"returned HTTP error" in body:
        raise NotTaken("Teams did not post the card.")


async def send_direct(target: DestinationTarget, email: str, messages: Sequence[formats.Announcement]) -> bool:
    """False if Slack has nobody to give it to."""
    found = await _ask_slack(target, "GET", f"users.lookupByEmail?{urlencode({'email': email})}")
    user = (found or {}).get("user")
    if not isinstance(user, dict) or user.get("deleted") or not isinstance(user.get("id"), str):
        return False
    fields = {"channel": user["id"], **formats.slack_message(messages)}
    form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
    return await _ask_slack(target, "POST", "chat.postMessage", data=form) is not None


async def _ask_slack(target: DestinationTarget, method: str, path: str, **body: Any) -> dict[str, Any] | None:
    headers = {"Authorization": f"Bearer {target.key.reveal()}"}
    answer = _object(await _exchange(target, method, f"{slack_api(target.address)}/{path}", headers, **body))
    if answer.get("ok") is True:
        return answer
    code = _slack_code(target, str(answer.get("error", "")))
    if code in _NOT_IN_SLACK:
        return None
    raise NotTaken(f"Slack refused it: {code or 'no reason given'}. {_SLACK_ADVICE.get(code, '')}".strip())


async def _exchange(
    target: DestinationTarget, method: str, address: str, headers: Mapping[str, str], **body: Any
) -> bytes:
    options = {"max_bytes": settings.MAX_REPLY_BYTES, "seconds": settings.DESTINATION_SECONDS, "follow": False}
    sent = [(name.encode(), value.encode()) for name, value in {"User-Agent": "Patchbay", **headers}.items()]
    try:
        async with fetch(method, address, target.policy, headers=sent, **options, **body) as response:
            answer = await read_start(response, _READ_BYTES)
    except TimedOut:
        raise NotTaken(f"It did not answer within {settings.DESTINATION_SECONDS:g} seconds.", too_much=True) from None
    except UpstreamError as error:
        raise NotTaken(_without_host(error.message, address), too_much=isinstance(error, Dropped)) from None
    if response.is_success:
        return answer
    status = response.status_code
    advice = "Patchbay follows no redirect. Enter the final address." if status < 400 else _ADVICE.get(status, "")
    if target.kind == DestinationKind.SPLUNK:
        advice = _splunk_advice(_object(answer)) or advice
    elif target.kind == DestinationKind.SLACK and (
        code := _slack_code(target, answer.decode(errors="replace").strip())
    ):
        advice = f"Slack says: {code}."
    wait = seconds_to_wait(response.headers.get("retry-after", ""), response.headers.get("date", ""))
    sentence = f"It answered with status {status}. {advice}".strip()
    raise NotTaken(sentence, wait=wait, too_much=status in (400, 413), too_large=status == 413)


def _object(body: bytes) -> dict[str, Any]:
    try:
        value = payload.decode(body)
    except UpstreamError:
        return {}
    return value if isinstance(value, dict) else {}


def _splunk_advice(answer: Mapping[str, Any]) -> str:
    return _SPLUNK_CODES.get(str(answer.get("code")), "")


def _slack_code(target: DestinationTarget, text: str) -> str:
    is_secret = text in target.address.reveal() or text in target.key.reveal()
    return text if re.fullmatch("[a-z_]{1,40}", text) and not is_secret else ""


def _without_host(sentence: str, address: str) -> str:
    """Some services put the secret in the host's name."""
    origin = split_address(address)[0]
    return re.sub(rf"(?<![\w.-])({re.escape(origin.authority)}|{re.escape(origin.host)})(?![\w-])", "HOST", sentence)
