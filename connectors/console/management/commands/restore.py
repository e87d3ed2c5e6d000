import sys
from contextlib import nullcontext
from getpass import getuser
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser

from connectors.console.backups.restore import restore


class Command(BaseCommand):
    help = "Loads a backup into an empty database, SQLite or PostgreSQL, and verifies its audit log."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="What `patchbay backup` wrote, or - for standard input.")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        try:
            opened = nullcontext(sys.stdin.buffer) if file == "-" else Path(file).expanduser().open("rb")
        except OSError as error:
            raise CommandError(f"{file} cannot be read: {error.strerror}.") from None
        with opened as backup:
            rows = restore(backup, operator=getuser())
        self.stdout.write(f"Restored {rows:,} rows. Verifying the audit log:")
        call_command("audit", "verify", stdout=self.stdout)
