"""The `patchbay` command: the commands that start Patchbay, and every management command."""

import argparse
import os
import sys
import traceback
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError, ProgrammingError

from config import tuning
from config.serving import CannotStart, commands, demo, startup
from people.errors import Problem

STARTERS: dict[str, tuple[Callable[..., None], str]] = {
    "serve": (commands.serve, "Runs everything: web, worker and beat."),
    "demo": (demo.demo, "Runs everything on loopback, with sample data and a fake CRM."),
    "web": (commands.web, "Runs only the web server."),
    "worker": (commands.worker, "Runs only the worker, which does background jobs."),
    "beat": (commands.beat, "Runs only beat, which queues the periodic jobs."),
}


def main() -> None:
    tuning.collect_less_often()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    arguments = sys.argv[1:] or ["--help"]
    failed = 2 if arguments[0] == "audit" else 1  # There, 1 means that the log is not intact.
    try:
        if arguments[0] in STARTERS or arguments[0].startswith("-"):
            options = vars(_parser().parse_args(arguments))
            STARTERS[options.pop("command")][0](**options)
        elif arguments == ["help"]:
            commands.say(_overview())
        else:
            _manage(arguments)
    except (CannotStart, ImproperlyConfigured, Problem) as error:
        sys.stderr.write(f"patchbay: {error}\n")
        sys.exit(failed)
    except Exception:
        traceback.print_exc()
        sys.exit(failed)
    except KeyboardInterrupt:
        sys.exit(130)


def own_commands() -> dict[str, str]:
    """What each does. Django and its add-ons bring dozens more, such as `runserver`, that are not for an operator."""
    django.setup()
    ours = {name: app for name, app in get_commands().items() if app.partition(".")[0] in ("connectors", "people")}
    return {name: load_command_class(app, name).help.partition(". ")[0] for name, app in sorted(ours.items())}


def _overview() -> str:
    summaries = {name: text for name, (_, text) in STARTERS.items()} | own_commands()
    lines = [f"  {name:<19}{text.rstrip('.')}" for name, text in summaries.items()]
    more = "`patchbay COMMAND --help` says more. `patchbay help --commands` lists Django's too."
    return "\n".join(["Patchbay's commands:", *lines, "", more])


def _manage(arguments: list[str]) -> None:
    if arguments[0] in ("backup", "restore"):  # One statement may read or commit a whole table.
        os.environ["PATCHBAY_DATABASE_TIMEOUT_SECONDS"] = str(6 * 3600)
    if not any(argument.startswith("--settings") for argument in arguments):
        # Django would hide a bad setting behind "Unknown command".
        settings.INSTALLED_APPS  # noqa: B018
    try:
        execute_from_command_line(["patchbay", *arguments])
    except (OperationalError, ProgrammingError):
        startup.check_installed()
        raise


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="patchbay", epilog="`patchbay help` lists the other commands too.")
    parser.add_argument("--version", action="version", version=f"patchbay {version('patchbay')}")
    choices = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {name: choices.add_parser(name, help=text, description=text) for name, (_, text) in STARTERS.items()}
    for name in ("serve", "web", "worker"):
        parsers[name].add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    for name in ("serve", "web", "demo"):
        parsers[name].add_argument("--port", type=_between(0, 65535), default=8000, help="default: 8000; 0 picks one")
        parsers[name].add_argument("--workers", type=_between(1, 64), default=1, help="web processes (default: 1)")
    parsers["worker"].add_argument("--port", type=_between(0, 65535), help="for probes and metrics (default: none)")
    parsers["demo"].add_argument("--fake-port", type=_between(0, 65535), help="default: as last time, if it is free")
    parsers["demo"].add_argument("--json", type=Path, metavar="FILE", help="write addresses and tokens here when ready")
    return parser


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest} to {highest}")
        return int(text)

    return number
