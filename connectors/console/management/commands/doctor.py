import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error as DatabaseError

from audit.text import printable
from connectors.console.doctor import configuration, connectors, destinations, local_servers, services
from connectors.console.doctor.findings import Finding, Level, warning

LONGEST_LINE = 2000


class Command(BaseCommand):
    help = "Checks the installation and every connector, and names the fix for each fault. Exits with 1 on a fault."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--organisation", default="", help="Check only this organisation's connectors.")
        parser.add_argument("--wait", type=int, default=20, metavar="SECONDS", help="For a heartbeat (default: 20).")
        parser.add_argument("--json", action="store_true", help="Print JSON.")

    def handle(self, *args: Any, **options: Any) -> None:
        findings = []
        for finding in _examine(printable(options["organisation"].strip().lower(), 100), options["wait"]):
            findings.append(finding)
            if not options["json"]:
                self.stdout.write(printable(f"{finding.level:<8}{finding.subject}: {finding.message}", LONGEST_LINE))
                if finding.fix:
                    self.stdout.write(printable(f"{'':<8}Fix: {finding.fix}", LONGEST_LINE))
        faults = sum(finding.level == Level.FAULT for finding in findings)
        if options["json"]:
            self.stdout.write(json.dumps({"ok": not faults, "findings": [asdict(finding) for finding in findings]}))
        if faults:
            raise CommandError(f"Faults found: {faults}.")


def _examine(organisation: str, patience: int) -> Iterator[Finding]:
    yield from configuration.check()
    yield (redis := services.redis())
    yield (database := services.database())
    if database.level == Level.FAULT:
        yield warning("Master key, jobs and connectors", "Not checked.", "Mend the database, then run this again.")
        return
    try:
        yield (master_key := services.master_key())
        if Level.FAULT in (redis.level, master_key.level):
            yield warning("Worker and beat", "Not checked.", "Mend the faults above, then run this again.")
        else:
            yield services.jobs(patience)
        yield from local_servers.check(organisation)
        if master_key.level != Level.FAULT:
            yield from connectors.check(organisation)
            yield from destinations.check(organisation)
    except DatabaseError as error:
        yield services.database_fault(error)
