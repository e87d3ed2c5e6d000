"""The file as a whole. Its parts stand in the order in which they depend on each other."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

import yaml

from audit.text import printable
from audit.types import EventType
from connectors.console.setup_files import organisation
from connectors.console.setup_files.agents import AgentsSection, ModelsSection
from connectors.console.setup_files.connectors import Connectors
from connectors.console.setup_files.people import PeopleSection, TeamsSection
from connectors.console.setup_files.reader import Entry, Many, Mistakes, Record, Shape
from connectors.console.setup_files.sections import Fields, Job, Section
from people.changes import change_at_length, changing, one_moment, record
from people.errors import Forbidden, NotFound, Problem
from people.models import Organisation
from people.principal import Principal
from people.scope import tenant_scope

SECTIONS: tuple[type[Section[Any]], ...] = (
    PeopleSection,
    TeamsSection,
    ModelsSection,
    AgentsSection,
    Connectors,
    organisation.RulesSection,
)
SHAPE = Record(
    {
        "organisation": organisation.ORGANISATION,
        **{each.name: each.shape() for each in SECTIONS},
        "sso": organisation.SSO,
    }
)

_LONG = ("document", "definitions")


@dataclass(frozen=True)
class Applied:
    changes: list[str]
    notes: list[str]
    """What is left for a person to do, or to know."""


def organisation_called(slug: str) -> Organisation:
    slug = printable(slug.strip().lower(), 100)
    if organisation := Organisation.objects.filter(slug=slug).first():
        return organisation
    raise NotFound(f"No organisation has the slug “{slug}”.")


def export(*, by: Principal) -> str:
    _require_operator(by)
    with tenant_scope(by.organisation.pk), one_moment():
        described = _describe(Job(by))
    with changing(by):
        record(EventType.SETUP_EXPORTED, by)
    return yaml.dump(_plain(described), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def apply(file: Entry, *, by: Principal, dry_run: bool, prune: bool, understood: bool) -> Applied:
    """All of it or none. A dry run does the same, and then rolls it back."""
    _require_operator(by)
    if file.get("sso"):
        with tenant_scope(by.organisation.pk):
            organisation.check_sso(Job(by), file["sso"])
    return change_at_length(lambda: _apply(file, Job(by, understood), prune), by=by, keep=not dry_run)


def _apply(file: Entry, job: Job, prune: bool) -> Applied:
    before = _describe(job)
    if "organisation" in file:
        organisation.apply_organisation(job, file["organisation"])
    for section in SECTIONS:
        section(job).apply(file)
    if file.get("sso"):
        organisation.apply_sso(job, file["sso"])
    _deal_with_the_unnamed(job, prune)
    return Applied([*_differences(before, _describe(job), SHAPE, ""), *job.unseen], job.notes)


def _require_operator(by: Principal) -> None:
    if not by.trusted:
        raise Forbidden("Only an operator can export or apply a set-up.", code="operator_required")


def _describe(job: Job) -> Fields:
    lists = {section.name: section(job).export() for section in SECTIONS}
    return {"organisation": organisation.describe_organisation(job), **lists, "sso": organisation.describe_sso()}


def _deal_with_the_unnamed(job: Job, prune: bool) -> None:
    for section, row, place in reversed(job.unnamed):
        if not (prune and section.prunable):
            how = "--prune would delete it" if section.prunable else "Offboard them on their page"
            job.notes.append(f"{place}: Not in the file, and kept. {how}.")
            continue
        try:
            section.delete(row)
        except Problem as problem:
            raise Mistakes(printable(f"{place} is not in the file, but cannot be deleted: {problem}", 2000)) from None


def _differences(before: Any, after: Any, shape: Shape, place: str) -> Iterator[str]:
    if before == after or place.endswith(".definitions"):
        return
    if isinstance(shape, Record):
        for name, inner in shape.fields.items():
            yield from _differences(
                (before or {}).get(name), (after or {}).get(name), inner, f"{place}.{name}".lstrip(".")
            )
    elif isinstance(shape, Many) and isinstance(shape.item, Record) and shape.item.key:
        old, new = _by_key(before, shape.item.key), _by_key(after, shape.item.key)
        for key in new | old:
            if key in old and key in new:
                yield from _differences(old[key], new[key], shape.item, f"{place}[{key}]")
            else:
                yield f"{'+' if key in new else '-'} {place}[{key}]"
    else:
        yield f"~ {place}: {_brief(before)} -> {_brief(after)}"


def _by_key(entries: list[Fields] | None, key: str) -> dict[str, Fields]:
    found: dict[str, Fields] = {}
    for entry in entries or ():
        found[f"{entry[key]} ({len(found) + 1})" if entry[key] in found else entry[key]] = entry
    return found


def _brief(value: Any) -> str:
    line = yaml.safe_dump(
        [_plain(value)], default_flow_style=True, allow_unicode=True, width=sys.maxsize, sort_keys=False
    )
    return printable(" ".join(line.split())[1:-1], 300)


def _plain(value: Any) -> Any:
    """With a connector's long parts last, out of a reader's way."""
    if isinstance(value, dict):
        return {name: _plain(value[name]) for name in sorted(value, key=lambda name: name in _LONG)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, datetime | time):
        return value.isoformat() if isinstance(value, datetime) else value.isoformat("minutes")
    return str(value) if isinstance(value, str) else value


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # YAML takes these for line ends too, and only escaping keeps them.
        style = '"' if any(end in text for end in "\x85\u2028\u2029") else "|" if "\n" in text else None
        if re.fullmatch(r"-?[0-9.]+[eE][-+]?[0-9]+", text):
            style = "'"  # YAML leaves it bare, and the reader would take it for JSON's number.
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
