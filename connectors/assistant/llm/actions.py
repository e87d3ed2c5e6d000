"""Connecting a model: its address, its key, and whether pinned conversations move to it."""

from typing import Unpack

from audit.types import EventType
from connectors.assistant.llm.requests import clean_settings
from connectors.assistant.llm.trial import ModelTestResult, try_model
from connectors.broker.gate.model_facts import ModelFacts
from connectors.broker.runtime.db_threads import release_connection
from connectors.registry.endpoints import egress_policy
from connectors.registry.hidden import hide_address
from connectors.registry.models import Connection
from connectors.registry.validators import clean_key, trimmed
from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.address import check_address, split_address
from connectors.upstream.llm.chat import base_address
from connectors.upstream.source import Json
from people import validators
from people.actions.common import fresh
from people.actions.language_models import ModelChanges, describe_model, save_model
from people.changes import changing, record
from people.errors import Conflict, Invalid
from people.models import LanguageModel
from people.principal import Principal
from vault.model_keys import seal_model_key
from vault.sealing import load_keyring
from vault.secret import Secret

Kind = LanguageModel.Kind


class ConnectionChanges(ModelChanges, total=False):
    kind: str
    base_url: str | None
    key: Secret | None
    """Empty keeps the stored key."""
    remove_key: bool
    pin_target: bool
    request_settings: Json | None
    context_tokens: int | None


def add_model(*, by: Principal, **fields: Unpack[ConnectionChanges]) -> LanguageModel:
    with changing(by):
        by.require_admin("add a model")
        return _save(LanguageModel(), fields, by)


def change_model(row: LanguageModel, /, *, by: Principal, **changes: Unpack[ConnectionChanges]) -> LanguageModel:
    """Another address or kind of API clears the key. A new one may come in the same change."""
    with changing(by):
        row = fresh(row)
        by.require_admin("change a model")
        return _save(row, changes, by)


def run_test(row: LanguageModel, /, *, by: Principal) -> ModelTestResult:
    with changing(by):
        row = fresh(row)
        by.require_admin("test a model")
        if not row.base_url:
            raise Conflict(f"{row} has no address, so there is nothing to test.", code="model_not_connected")
        model, keyring = ModelFacts.of(row, egress_policy(by.organisation)), load_keyring()
    release_connection()
    outcome = loop.run(try_model(model, keyring))
    with changing(by):
        record(EventType.MODEL_TESTED, by, model=row.name, outcome="ok" if outcome.ok else "failed")
    return outcome


def _save(row: LanguageModel, changes: ConnectionChanges, by: Principal) -> LanguageModel:
    before = {} if row._state.adding else describe_model(row)
    endpoint, had_key = (row.kind, row.base_url), bool(row.sealed_key)
    _set_endpoint(row, changes, by)
    key_change = {}
    if had_key and (changes.get("remove_key") or endpoint != (row.kind, row.base_url)):
        row.sealed_key = b""
        key_change = {"key": "removed" if changes.get("remove_key") else "cleared"}
    if (key := changes.get("key")) and trimmed(key.reveal()):
        if not row.base_url:
            raise Invalid.field("key", "A key needs an address to be sent to.")
        sent_as = Connection(header="x-api-key" if row.kind == Kind.ANTHROPIC else "Authorization")
        row.sealed_key = seal_model_key(clean_key(key, sent_as, field="key"), row)
        key_change = {"key": "replaced" if had_key else "added"}
    _set_pin_target(row, changes, by)
    _set_requests(row, changes)
    save_model(row, before, changes, by, **key_change)
    if row.base_url and row.kind == Kind.ANTHROPIC and not row.model:
        raise Invalid.field("model", "Give Anthropic's name for the model.")
    return row


def _set_endpoint(row: LanguageModel, changes: ConnectionChanges, by: Principal) -> None:
    typed = trimmed(changes.get("base_url", row.base_url) or "")
    try:
        address = hide_address(row, typed and base_address(typed), row.base_url)
        if address and address != row.base_url:
            check_address(address, egress_policy(by.organisation))
    except UpstreamError as error:
        raise Invalid.field("base_url", error.message) from None
    if not address and (agent := row.agents.filter(routed=True).first()):
        raise Invalid.field("base_url", f"Agents such as {agent} reach this model through Patchbay, so it needs one.")
    at_anthropic = address and address != row.base_url and split_address(address)[0].host == "api.anthropic.com"
    row.kind = validators.choice("kind", changes.get("kind", Kind.ANTHROPIC if at_anthropic else row.kind), Kind.values)
    row.base_url = address


def _set_requests(row: LanguageModel, changes: ConnectionChanges) -> None:
    row.context_tokens = changes.get("context_tokens", row.context_tokens)
    validators.within("context_tokens", row.context_tokens, 2048, 100_000_000)
    row.request_settings = clean_settings(changes.get("request_settings", row.request_settings) or {})
    if row.kind == Kind.ANTHROPIC and row.request_settings.get("max_tokens", 1) is None:
        raise Invalid.field("request_settings", "Anthropic needs max_tokens, so it cannot be left out.")


def _set_pin_target(row: LanguageModel, changes: ConnectionChanges, by: Principal) -> None:
    row.pin_target = changes.get("pin_target", row.pin_target)
    if not row.pin_target:
        return
    if not (changes.get("local", row.local) and row.base_url):
        raise Invalid.field("pin_target", "Only a local model with an address can take sensitive conversations.")
    for other in LanguageModel.objects.filter(pin_target=True).exclude(pk=row.pk):
        before = describe_model(other)
        other.pin_target = False
        save_model(other, before, {}, by)
