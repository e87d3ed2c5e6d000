from getpass import getuser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from audit import chain, checkpoints, verifier
from audit.export import CONTENT_TYPES
from audit.models import Checkpoint, Event
from audit.text import printable
from connectors.console.audit.exports import export_events
from connectors.console.audit.filters import FILTERS
from people.errors import Problem
from people.models import Organisation
from people.principal import Principal
from people.scope import tenant_scope


class CannotCheck(CommandError):
    def __init__(self, message: str) -> None:
        super().__init__(message, returncode=2)


class Command(BaseCommand):
    help = "Verifies the audit log, prints signed checkpoints of it, or exports it."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        verify = actions.add_parser("verify", help="Check every event against the chain. Exits with 1 on a fault.")
        verify.add_argument("--checkpoints", type=Path, metavar="FILE", help="Checkpoints that were kept elsewhere.")
        checkpoint = actions.add_parser("checkpoint", help="Print a signed checkpoint of each chain, one to a line.")
        for action in (verify, checkpoint):
            action.add_argument("--organisation", help="A slug, or the id of a deleted one. Default: all of them.")
        export = actions.add_parser("export", help="Print an organisation's events, newest first.")
        export.add_argument("--organisation", required=True, help="Its slug, or the id of a deleted one.")
        export.add_argument("--format", type=str.lower, choices=list(CONTENT_TYPES), default="jsonl")
        for name, description in FILTERS.items():
            export.add_argument(f"--{name}", default="", help=description)

    def handle(self, *args: Any, **options: Any) -> None:
        self.slugs = dict(Organisation.objects.values_list("pk", "slug"))
        outside = _read_checkpoints(options["checkpoints"]) if options.get("checkpoints") else []
        # An organisation that only the file still knows is checked too: its whole log may have been removed.
        known = {*self.slugs, *(checkpoint.organisation_id for checkpoint in outside)}
        if options["organisation"] is None:
            ids = sorted(known | verifier.organisations_on_record())
            if not ids:
                raise CannotCheck("This database holds no organisation and no audit log, so nothing was checked.")
        else:
            ids = [self._find(options["organisation"], known)]
        if options["action"] == "verify":
            failed = [id for id in ids if not self._verify(id, outside)]
        elif options["action"] == "checkpoint":
            failed = [id for id in ids if not self._checkpoint(id)]
        else:
            return self._export(ids[0], options)
        if failed:
            raise CommandError(f"The audit log is not intact: {', '.join(map(self._name, failed))}.")
        return None

    def _find(self, typed: str, known: set[str]) -> str:
        text = printable(typed.strip().lower(), 100)
        id = next((id for id, slug in self.slugs.items() if slug == text), text)
        if id not in known and not Event.objects.of(id).exists():
            raise CannotCheck(f"No organisation has the slug or id {text}.")
        return id

    def _name(self, id: str) -> str:
        return self.slugs.get(id) or printable(id, 100)

    def _verify(self, id: str, outside: list[Checkpoint]) -> bool:
        verdict = verifier.verify(id, outside)
        for fault in verdict.faults:
            self.stdout.write(f"{self._name(id)}: FAILED at {printable(str(fault), 300)}.")
        if not verdict.faults:
            counts = [f"{verdict.checked:,} events verified"]
            counts += [f"{verdict.waiting:,} not chained yet"] if verdict.waiting else []
            counts += [f"{verdict.removed:,} removed by retention"] if verdict.removed else []
            counts += [f"{verdict.outside_matched:,} of the file's checkpoints matched"] if outside else []
            self.stdout.write(f"{self._name(id)}: OK, {', '.join(counts)}.")
        return not verdict.faults

    def _checkpoint(self, id: str) -> bool:
        try:
            chain.catch_up(id)
            made = checkpoints.make_checkpoint(id)
        except chain.BrokenChain as error:
            self.stderr.write(str(error))
            return False
        if made:
            self.stdout.write(checkpoints.to_line(made))
        return True

    def _export(self, id: str, options: dict[str, Any]) -> None:
        organisation = Organisation.objects.filter(pk=id).first() or Organisation(pk=id)
        by = Principal.of_operator(organisation, getuser(), "cli")
        try:
            with tenant_scope(id):
                chunks = export_events({name: options[name] for name in FILTERS}, options["format"], by=by)
        except Problem as problem:
            raise CannotCheck(problem.message) from None
        for chunk in chunks:
            self.stdout.write(chunk.decode(), ending="")


def _read_checkpoints(path: Path) -> list[Checkpoint]:
    try:
        with path.open(encoding="utf-8-sig") as lines:
            found = checkpoints.from_lines(lines)
    except (OSError, ValueError) as error:
        raise CannotCheck(f"{path}: {error}") from None
    if not found:
        raise CannotCheck(f"{path} holds no checkpoints.")
    return found
