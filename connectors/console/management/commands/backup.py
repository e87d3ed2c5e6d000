import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from connectors.console.backups.archive import write_backup


class Command(BaseCommand):
    help = "Writes the whole database to a file, while Patchbay runs. Keys stay sealed; the master key is left out."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="A new file, or - for standard output.")
        parser.add_argument("--without-keys", action="store_true", help="Leave out the sealed keys too.")

    def handle(self, *args: Any, file: str, without_keys: bool, **options: Any) -> None:
        if file == "-":
            write_backup(sys.stdout.buffer, keys=not without_keys)
            return
        path = Path(file).expanduser()
        if path.exists():
            raise CommandError(f"{path} exists already. Name a new file.")
        try:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, "backup")
                draft.touch(mode=0o600)
                with draft.open("wb") as out:
                    rows = write_backup(out, keys=not without_keys)
                    out.flush()
                    os.fsync(out.fileno())
                draft.replace(path)
        except OSError as error:
            raise CommandError(f"{path} cannot be written: {error.strerror}.") from None
        self.stdout.write(f"Wrote {rows:,} rows to {path}. Restoring them takes the master key, which is not in it.")
