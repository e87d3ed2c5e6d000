"""The operator's list of local servers. Nothing is started here: the connectors' own probes do that."""

from collections.abc import Iterator
from pathlib import Path
from stat import S_IWGRP, S_IWOTH

from django.conf import settings

from connectors.console.doctor.findings import Finding, fault, ok, warning
from connectors.registry.sources.local import declared, private_paths
from connectors.upstream.local import landlock
from connectors.upstream.local.declarations import Server
from connectors.upstream.local.folders import folders_of
from connectors.upstream.local.process import can_start, find_program, search_path
from people.models import Organisation

_SUBJECT = "Local servers"


def check(slug: str) -> Iterator[Finding]:
    file, declarations = settings.LOCAL_SERVERS_FILE, declared()
    for mistake in declarations.mistakes:
        yield fault(_SUBJECT, mistake, "Correct the file. It is read again at the next call.")
    if declarations.servers and file.stat().st_mode & (S_IWGRP | S_IWOTH):
        yield warning(_SUBJECT, f"Others can write to {file}, and so run programs as Patchbay.", f"chmod go-w {file}")
    if not (declarations.servers or declarations.mistakes):
        yield ok(_SUBJECT, f"None is declared in {file}.")
    slugs = set(Organisation.objects.values_list("slug", flat=True))
    for server in declarations.servers.values():
        if slug in ("", server.organisation):
            yield _examine(server, slugs)


def _examine(server: Server, slugs: set[str]) -> Finding:
    subject, place = f"Local server {server.organisation}/{server.name}", f"{settings.LOCAL_SERVERS_FILE}:{server.line}"
    if server.organisation not in slugs:
        fix = f"Correct it at {place}, or remove it: a new organisation with that slug would get this server."
        return fault(subject, f"No organisation has the slug {server.organisation}.", fix)
    if (program := find_program(server)) is None:
        fix = f"Install it, or give its whole path at {place}, with its arguments in `args`."
        return fault(subject, f"There is no program {server.command} that Patchbay may run.", fix)
    if server.cwd and not Path(server.cwd).is_dir():
        return fault(subject, f"There is no folder {server.cwd}.", f"Make it, or correct `cwd` at {place}.")
    key = f"with its key in {server.key_env}" if server.key_env else "with no key"
    return _confinement(server, program, subject, f"Runs {program}, {key}.", place)


def _confinement(server: Server, program: str, subject: str, runs: str, place: str) -> Finding:
    if server.confine == "no":
        fix = f"Remove `confine: no` at {place}, unless you trust this program with every key."
        return warning(subject, f"{runs} It is not confined, and can read the master key.", fix)
    if not can_start(server):
        lack, level = (
            ("cannot stop it signalling Patchbay", "partly") if landlock.version() else ("has no Landlock", "no")
        )
        fix = f"Use Linux 6.12 or later with Landlock on, or accept the risk with `confine: {level}` at {place}."
        return fault(subject, f"It does not start: this kernel {lack}.", fix)
    folders = folders_of(server, Path(program), search_path(server, program), private_paths())
    reads = _listed("the system", "its program", *folders.named_reads)
    told = f"{runs} Landlock {landlock.version()} confines it. It reads {reads}."
    told += f" It writes {_listed('its home', *folders.named_writes)}."
    if missing := [path for path in (*server.reads, *server.writes) if not Path(path).exists()]:
        return fault(
            subject, f"There is no {_listed(*missing)}.", f"Make it, or correct `reads` or `writes` at {place}."
        )
    if folders.withheld:
        fix = f"Give it a folder of its own at {place}."
        return warning(subject, f"{told} Patchbay's own files are kept back from {_listed(*folders.withheld)}.", fix)
    if landlock.version() < landlock.WHOLE_FROM:
        return warning(subject, f"{told} It can still signal Patchbay's processes.", "Use Linux 6.12 or later.")
    return ok(subject, told)


def _listed(*names: object) -> str:
    return ", ".join(map(str, names))
