import json
from typing import Any

from django.db import models

from connectors.registry.kinds import Kind, ToolState
from connectors.registry.models.connector import Connector
from connectors.registry.tools.definitions import Definition
from people.levels import Risk
from people.models import TenantModel


class Tool(TenantModel):
    """Definitions are JSON text, because PostgreSQL's jsonb would reorder a schema's properties."""

    revision_column = "connector_id"

    connector = models.ForeignKey(Connector, models.CASCADE, related_name="tools")
    name = models.CharField(max_length=128)
    definition = models.TextField(help_text="The definition in force, uncut.")
    digest = models.CharField(max_length=64)
    served = models.TextField(help_text="What agents see: the definition within the connector's caps.")
    kind = models.CharField(max_length=16, choices=Kind, help_text="What the gate treats it as.")
    risk = models.CharField(max_length=16, choices=Risk)
    on = models.BooleanField(default=False)
    state = models.CharField(max_length=16, choices=ToolState, default=ToolState.OK)
    needs_own_key = models.BooleanField(default=False)
    sensitive = models.BooleanField(default=False, help_text="What it returns stays on a local model.")
    outside = models.BooleanField(default=False, help_text="Its arguments can get to someone beyond the company.")
    approvable_ahead = models.BooleanField(
        default=False, help_text="Standing approvals may cover it, though destructive."
    )
    marked_read = models.BooleanField(default=False, help_text="An admin says that this hintless tool only reads.")
    slashes = models.JSONField(default=dict, blank=True, help_text="By path argument, how an admin has a slash sent.")
    alias = models.CharField(max_length=128, blank=True, help_text="An admin's name for it, which agents see.")
    own_description = models.TextField(blank=True, help_text="An admin's description, which agents see.")
    fixed_arguments = models.JSONField(default=dict, blank=True, help_text="By name, values that agents cannot change.")
    pending = models.TextField(blank=True, help_text="What the server lists now, while the tool is paused.")
    gone_at = models.DateTimeField(null=True, blank=True)

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["connector", "name"], name="tool_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_shaped(self) -> bool:
        return bool(self.alias or self.own_description or self.fixed_arguments)

    @property
    def in_force(self) -> Definition:
        return Definition.from_json(json.loads(self.definition))

    @property
    def proposed(self) -> Definition | None:
        return Definition.from_json(json.loads(self.pending)) if self.pending else None

    @property
    def shown(self) -> dict[str, Any]:
        return dict(json.loads(self.served))
