import json
from typing import Any, TypedDict, Unpack

from audit.types import EventType
from people import validators
from people.actions.common import fresh
from people.changes import changing, record_change
from people.errors import Conflict
from people.levels import Clearance
from people.models import LanguageModel
from people.principal import Principal


class ModelChanges(TypedDict, total=False):
    name: str
    model: str
    clearance: str
    local: bool


def create_model(*, by: Principal, **fields: Unpack[ModelChanges]) -> LanguageModel:
    """One that only declares a clearance."""
    with changing(by):
        by.require_admin("add a model")
        return save_model(LanguageModel(), {}, fields, by)


def delete_model(row: LanguageModel, /, *, by: Principal) -> None:
    with changing(by):
        row = fresh(row)
        by.require_admin("delete a model")
        if agent := row.agents.first():
            raise Conflict(f"Agents such as {agent} use {row}. Give them another model first.", code="model_in_use")
        record_change(EventType.MODEL_CHANGED, by, describe_model(row), {}, model=row.name)
        row.delete()


def save_model(
    row: LanguageModel, before: dict[str, Any], changes: ModelChanges, by: Principal, key: str = ""
) -> LanguageModel:
    """A step of another action, which has checked permission. `key` says what became of the key, if anything."""
    row.name = validators.unused_name(changes.get("name", row.name), row)
    row.model = validators.line("model", changes.get("model", row.model), 200, required=False)
    row.clearance = validators.choice("clearance", changes.get("clearance", row.clearance), Clearance.values)
    row.local = changes.get("local", row.local)
    row.save()
    after = describe_model(row) | ({"key": key} if key else {})
    record_change(EventType.MODEL_CHANGED, by, before, after, model=row.name)
    return row


def describe_model(row: LanguageModel) -> dict[str, Any]:
    names = ("name", "model", "clearance", "local", "kind", "base_url", "pin_target", "context_tokens")
    settings = json.dumps(row.request_settings, sort_keys=True) if row.request_settings else ""
    return {**{name: getattr(row, name) for name in names}, "request_settings": settings}
