from getpass import getuser
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from connectors.console.setup_files.file import export, organisation_called
from people.principal import Principal


class Command(BaseCommand):
    help = "Prints an organisation's set-up as YAML, without secrets."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("organisation", help="Its slug.")

    def handle(self, *args: Any, organisation: str, **options: Any) -> None:
        by = Principal.of_operator(organisation_called(organisation), getuser(), "cli")
        self.stdout.write(export(by=by), ending="")
