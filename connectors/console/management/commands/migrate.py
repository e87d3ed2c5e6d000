from typing import Any

from django.core.management.commands import migrate

from connectors.console import first_schema


class Command(migrate.Command):
    help = "Brings the database up to this version, as every start does."

    def handle(self, *args: Any, **options: Any) -> None:
        narrowed = any(options[name] for name in ("app_label", "fake", "plan", "check_unapplied", "prune"))
        if narrowed or not first_schema.create_if_empty():
            super().handle(*args, **options)
        elif options["verbosity"]:
            self.stdout.write("The database was empty, and now has its tables.")
