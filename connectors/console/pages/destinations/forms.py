from typing import Any, NamedTuple

from django import forms

from connectors.console.destinations.models import CHATS, Destination, DestinationKind, FeedSubject
from connectors.console.pages.fields import CheckboxList, SecretField, SwitchField
from vault.secret import Secret


class Guide(NamedTuple):
    summary: str
    address: str
    key_label: str = ""
    key: str = ""


GUIDES = {
    DestinationKind.SLACK: Guide(
        "Alerts in a channel, and approvals as direct messages.",
        "Your Slack app's incoming webhook, which starts with https://hooks.slack.com. Only alerts need it.",
        "Bot token",
        "With one, people get their approvals as direct messages. It needs the scopes chat:write, users:read and "
        "users:read.email.",
    ),
    DestinationKind.TEAMS: Guide(
        "Alerts in a channel or chat.",
        "In Teams, add a workflow that posts to a channel when a webhook request is received, and copy its address.",
    ),
    DestinationKind.WEBHOOK: Guide(
        "Alerts or the audit log for your own program, as Standard Webhooks.",
        "Where your program takes a POST.",
        "Signing secret",
        "It starts with whsec_. Without one, Patchbay makes it for you.",
    ),
    DestinationKind.SPLUNK: Guide(
        "Alerts or the audit log, through an HTTP Event Collector.",
        "The collector's, such as https://splunk.example.com:8088.",
        "Token",
        "The collector's token, with indexer acknowledgement off. Events go to its default index.",
    ),
    DestinationKind.OTLP: Guide(
        "Alerts or the audit log, for any collector that takes OTLP over HTTP.",
        "The collector's, such as https://otel.example.com:4318.",
        "Key",
        "A bearer token, or a whole header, such as api-key: 1234.",
    ),
}
_SENDS = {
    FeedSubject.ALERTS: "A failing connector, a refused key, changes that wait, and the like.",
    FeedSubject.EVENTS: "Every event, in order. They name people and tools, and hold no arguments or results.",
}


class DestinationForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="The address is never shown again, so say where it leads.")
    address = SecretField(required=False)
    key = SecretField(required=False)
    remove_key = SwitchField(label="Remove the stored key")
    sends = forms.MultipleChoiceField(label="What to send", required=False, widget=CheckboxList(_SENDS))
    history = SwitchField(label="Start with the oldest event in the audit log", help_text="Otherwise it starts now.")

    def __init__(self, kind: str, stored: Destination | None = None, **options: Any) -> None:
        guide, self.creates = GUIDES[DestinationKind(kind)], stored is None
        sends = stored.sends if stored else [FeedSubject.ALERTS if kind in CHATS else FeedSubject.EVENTS]
        super().__init__(initial={"name": stored.name if stored else "", "sends": sends, "history": True}, **options)
        address, key = self.fields["address"], self.fields["key"]
        address.help_text, key.label, key.help_text = guide.address, guide.key_label, guide.key
        address.required = not (stored.sealed_address if stored else kind == DestinationKind.SLACK)
        key.required = kind == DestinationKind.SPLUNK and not (stored and stored.has_key)
        if stored and stored.sealed_address:
            address.help_text += " Leave it empty to keep the stored one."
        if stored and stored.has_key:
            key.help_text = "Leave it empty to keep the stored one. With a new address, enter it again."
        offered = [FeedSubject.ALERTS] if kind in CHATS else list(_SENDS)
        self.fields["sends"].choices = [(it.value, it.label) for it in offered]  # type: ignore[attr-defined]
        self.fields["sends"].required = kind != DestinationKind.SLACK
        unused = {
            "key": not guide.key_label,
            "remove_key": not (stored and stored.has_key and kind in (DestinationKind.SLACK, DestinationKind.OTLP)),
            "history": kind in CHATS or (stored and FeedSubject.EVENTS in sends),
        }
        for name in filter(unused.get, list(unused)):
            del self.fields[name]

    def settings(self) -> dict[str, Any]:
        """For the action. A secret that was left empty is left out."""
        given = dict(self.cleaned_data)
        secrets = {name: Secret(text) for name in ("address", "key") if (text := given.pop(name, ""))}
        return {**({"key": Secret("")} if given.pop("remove_key", False) else {}), **given, **secrets}
