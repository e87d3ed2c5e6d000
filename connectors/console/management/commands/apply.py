import json
import sys
from getpass import getuser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from audit.text import printable
from connectors.console.setup_files.file import SHAPE, apply, organisation_called
from connectors.console.setup_files.reader import Entry, Mistakes, read
from people.models import Organisation
from people.principal import Principal


class Command(BaseCommand):
    help = "Makes an organisation's set-up match a YAML file: all of it, or none if the file has a mistake."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="As `patchbay export` writes it, or - for standard input.")
        parser.add_argument("--organisation", default="", help="Its slug. Default: the one that the file names.")
        parser.add_argument("--dry-run", action="store_true", help="Say what would change, and change nothing.")
        parser.add_argument("--prune", action="store_true", help="Delete what the file's lists leave out.")
        parser.add_argument(
            "--understood", action="store_true", help="Accept shared-key warnings, and lower destructive tools' risk."
        )

    def handle(self, *args: Any, file: str, organisation: str, dry_run: bool, **options: Any) -> None:
        try:
            setup = read(_text_of(file), SHAPE)
            by = Principal.of_operator(_target(setup, organisation), getuser(), "cli")
            applied = apply(setup, by=by, dry_run=dry_run, prune=options["prune"], understood=options["understood"])
        except Mistakes as mistakes:
            raise CommandError(f"Nothing was applied.\n{mistakes}") from None
        for line in (*applied.changes, *(f"! {note}" for note in applied.notes)):
            self.stdout.write(printable(line, 1000))
        if applied.changes:
            done = "Dry run. Changes that would be made" if dry_run else "Changes made"
            self.stdout.write(f"{done} to {by.organisation.slug}: {len(applied.changes):,}.")
        else:
            self.stdout.write(f"Nothing to change in {by.organisation.slug}.")


def _text_of(file: str) -> str:
    try:
        content = sys.stdin.buffer.read() if file == "-" else Path(file).expanduser().read_bytes()
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise CommandError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise Mistakes.at(content.count(b"\n", 0, error.start) + 1, "", "Save the file as UTF-8 text.") from None


def _target(setup: Entry, given: str) -> Organisation:
    if given:
        return organisation_called(given)
    if not setup.get("organisation", {}).get("slug"):
        raise Mistakes("The file names no organisation.slug. Add it, or give --organisation.")
    with setup["organisation"].blamed("slug"):
        return organisation_called(setup["organisation"]["slug"])
