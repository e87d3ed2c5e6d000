"""Gives an empty database its final schema at once. Replaying the migrations costs ten times as much.

The tables come from the models as the migrations leave them. What models cannot describe, such as triggers, comes from
the migrations' own RunPython and RunSQL steps, which here meet those final tables, empty. A step that only moves data
should say `elidable=True`, and is then left out.
"""

from collections.abc import Iterator

from django.core.management.sql import emit_post_migrate_signal, emit_pre_migrate_signal
from django.db import connection
from django.db.migrations import RunPython, RunSQL
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.migration import Migration
from django.db.migrations.operations.base import Operation

_LIBRARIES = ("django.", "allauth.", "oauth2_provider.")
# Their steps only move data, and were written before that had to be said.
_ONLY_DATA = {
    "broker.0009_what_was_read",
    "broker.0011_seal_hidden_values",
    "broker.0012_standing_bounds",
    "people.0011_one_delegation_each",
    "registry.0010_invisible_characters",
    "registry.0012_reaches_outside",
    "scim.0002_adoption_and_group_names",
}


def create_if_empty(targets: list[tuple[str, str]] | None = None) -> bool:
    """As of those migrations, or else the latest. All or nothing. Returns whether it did."""
    if connection.introspection.table_names():
        return False
    executor = MigrationExecutor(connection)
    targets = targets or executor.loader.graph.leaf_nodes()
    plan = executor.migration_plan(targets)
    state = executor.loader.project_state(targets)
    emit_pre_migrate_signal(0, False, connection.alias, apps=state.apps, plan=plan)
    with connection.schema_editor() as editor:
        executor.recorder.ensure_schema()
        for model in state.apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        # Indexes and foreign keys, which the steps may count on.
        while editor.deferred_sql:
            editor.execute(editor.deferred_sql.pop(0), None)
        for migration, _ in plan:
            for step in _beyond_models(migration):
                step.database_forwards(migration.app_label, editor, state, state)
            for app, name in [*migration.replaces, (migration.app_label, migration.name)]:
                executor.recorder.record_applied(app, name)
        emit_post_migrate_signal(0, False, connection.alias, apps=state.apps, plan=plan)
    return True


def _beyond_models(migration: Migration) -> Iterator[Operation]:
    if migration.__module__.startswith(_LIBRARIES) or str(migration) in _ONLY_DATA:
        return
    for step in migration.operations:
        is_raw = isinstance(step, RunPython) or (isinstance(step, RunSQL) and not step.state_operations)
        if is_raw and not step.elidable:
            yield step
