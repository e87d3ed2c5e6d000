"""The models as the database's own migrations describe them: no tenant scope, no checks on saving, none listed here."""

from collections.abc import Iterable

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

Migration = tuple[str, str]


def latest(loader: MigrationLoader, applied: Iterable[Migration]) -> list[Migration]:
    """The last of each app."""
    nodes = {key: loader.graph.node_map[key] for key in applied if key in loader.graph.nodes}
    return sorted(
        key
        for key, node in nodes.items()
        if not any(after[0] == key[0] and after.key in nodes for after in node.children)
    )


def models_at(loader: MigrationLoader, migrations: list[Migration]) -> dict[str, type[Model]]:
    models = loader.project_state(migrations).apps.get_models(include_auto_created=True)
    return {model._meta.label: model for model in models if model._meta.managed and not model._meta.proxy}
