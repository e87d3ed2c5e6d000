import os
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from audit.text import printable
from connectors.clients.addresses import resource_of
from connectors.console.client_guides.recipes import Recipe, recipes_for
from people.models import Agent
from people.scope import all_tenants


class Command(BaseCommand):
    help = "Prints an agent's MCP address and the set-up for common clients. It holds no secret."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("organisation", help="The organisation's slug.")
        parser.add_argument("agent", help="The agent's slug.")
        keys = [recipe.key for recipe in recipes_for(settings.PUBLIC_URL)]
        parser.add_argument("--client", type=str.lower, choices=keys, help="Only this client.")

    def handle(self, *args: Any, **options: Any) -> None:
        organisation, agent = (printable(options[name].strip().lower(), 100) for name in ("organisation", "agent"))
        with all_tenants():
            if not Agent.objects.filter(organisation__slug=organisation, slug=agent).exists():
                raise CommandError(f"There is no agent {agent} in an organisation with the slug {organisation}.")
        address = resource_of(organisation, agent)
        if not os.environ.get("PATCHBAY_PUBLIC_URL", "").strip():
            self.stderr.write(f"PATCHBAY_PUBLIC_URL is not set, so this assumes the server is at {settings.PUBLIC_URL}")
        self.stdout.write(f"The agent's address is {address}")
        for recipe in recipes_for(address):
            if options["client"] in (None, recipe.key):
                self.stdout.write("\n" + "\n\n".join(_paragraphs(recipe)))


def _paragraphs(recipe: Recipe) -> Iterator[str]:
    yield f"{recipe.name}\n{'-' * len(recipe.name)}"
    for number, step in enumerate(recipe.steps, start=1):
        yield from filter(None, (f"{number}. {step.words}", step.paste))
    if recipe.from_cloud:
        yield recipe.from_cloud
    if recipe.instead:
        yield from (recipe.instead.words, recipe.instead.paste)
