from typing import Any

from django.core.management.base import BaseCommand, CommandError

from people.actions.first_run import make_setup_link


class Command(BaseCommand):
    help = "Prints the link that sets a new installation up. It works once, and replaces any earlier one."

    def handle(self, **options: Any) -> None:
        link = make_setup_link()
        if link is None:
            raise CommandError("Patchbay is set up already. To get back in, run: patchbay login-link EMAIL")
        self.stdout.write(link)
