from getpass import getuser
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from audit.models import Chain, Event
from audit.text import printable
from connectors.console.purge import accounts_only_in, purge
from people.models import Organisation
from people.principal import Principal
from vault.installation import follow_master_key


class Command(BaseCommand):
    help = "Deletes an organisation for good: its set-up, keys and audit log, and accounts that are in no other."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("organisation", help="Its slug, or the id of one that is already deleted.")
        parser.add_argument("--yes", action="store_true", help="Do it. Without this, it only says what would go.")
        parser.add_argument("--abandon-revocations", action="store_true", help="Leave OAuth grants unrevoked.")

    def handle(self, *args: Any, organisation: str, yes: bool, abandon_revocations: bool, **options: Any) -> None:
        follow_master_key()
        found = _find(printable(organisation.strip().lower(), 100))
        name = f"{printable(found.name, 80)} (id {found.pk})" if found.name else f"the deleted organisation {found.pk}"
        if not yes:
            accounts, events = len(accounts_only_in(found.pk)), Event.objects.of(found.pk).count()
            raise CommandError(
                f"This would purge {name}. Events: {events:,}. Accounts that are in no other: {accounts:,}. "
                "It cannot be undone. Add --yes to go on."
            )
        self.stdout.write(f"Purging {name}.")
        self.stdout.flush()
        purged = purge(by=Principal.of_operator(found, getuser(), "cli"), abandon_revocations=abandon_revocations)
        self.stdout.write(f"Purged. Events removed: {purged.events:,}. Accounts removed: {purged.accounts:,}.")


def _find(text: str) -> Organisation:
    found = Organisation.objects.filter(pk=text).first() or Organisation.objects.filter(slug=text).first()
    if not found and not Event.objects.of(text).exists() and not Chain.objects.filter(pk=text).exists():
        raise CommandError(f"No organisation has the slug or id {text}.")
    return found or Organisation(pk=text)
