"""What every part of the file shares: matching entries to rows, and changing only what differs."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Generic, TypeVar

from django.db.models import Model
from django.utils import timezone

from connectors.console.setup_files.reader import Entry, Many, Record, Shape, suggest
from people.errors import Invalid
from people.models import Agent, LanguageModel, Person, Team
from people.principal import Principal
from people.validators import make_slug

Row = TypeVar("Row", bound=Model)
Fields = dict[str, Any]


@dataclass
class Job:
    by: Principal
    understood: bool = False
    notes: list[str] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    """Changes that an export would not show."""
    unnamed: list[tuple["Section[Any]", Any, str]] = field(default_factory=list)
    """Rows that a list in the file leaves out, each with its place."""

    def note(self, entry: Entry, message: str) -> None:
        self.notes.append(f"{entry.place}: {message}")

    def has_lapsed(self, entry: Entry) -> bool:
        """A file goes on applying after a date in it has passed."""
        expiry: datetime | None = entry.get("expires_at")
        if lapsed := bool(expiry and expiry <= timezone.now()):
            self.note(entry, "It has expired, and is skipped.")
        return lapsed


class Section(Generic[Row]):
    """A list in the file. `parent` is the row whose entry holds it, if any."""

    name: ClassVar[str]
    key: ClassVar[str] = "name"
    fields: ClassVar[Mapping[str, Shape]]
    parts: ClassVar[tuple[type["Section[Any]"], ...]] = ()
    unique: ClassVar[bool] = True
    prunable: ClassVar[bool] = True

    def __init__(self, job: Job, parent: Any = None) -> None:
        self.job, self.by, self.parent = job, job.by, parent

    def rows(self) -> Iterable[Row]:
        raise NotImplementedError

    def describe(self, row: Row) -> Fields:
        return {name: getattr(row, name) for name in self.fields}

    def save(self, row: Row | None, changes: Fields, entry: Entry) -> Row:
        """Creates it, or changes it. `changes` is the entry's fields that differ, and may be empty."""
        raise NotImplementedError

    def finish(self, row: Row, entry: Entry) -> None:
        """Once the whole list, and each entry's parts, are saved."""

    def delete(self, row: Row) -> None:
        raise NotImplementedError

    @classmethod
    def shape(cls) -> Many:
        return Many(Record({**cls.fields, **{part.name: part.shape() for part in cls.parts}}, cls.key))

    def export(self) -> list[Fields]:
        return [
            self.describe(row) | {part.name: part(self.job, row).export() for part in self.parts}
            for row in self._in_order()
        ]

    def apply(self, holder: Entry) -> None:
        if self.name not in holder:
            return
        saved = []
        for row, entry in self._matched(holder):
            with entry.blamed():
                given = {name: value for name, value in entry.items() if name in self.fields}
                row = self.save(row, differing(given, self.describe(row)) if row else given, entry)
            for part in self.parts:
                part(self.job, row).apply(entry)
            saved.append((row, entry))
        for row, entry in saved:
            with entry.blamed():
                self.finish(row, entry)

    def _in_order(self) -> list[Row]:
        return sorted(self.rows(), key=lambda row: (folded(getattr(row, self.key)), row.pk))

    def _matched(self, holder: Entry) -> Iterator[tuple[Row | None, Entry]]:
        """Namesakes are paired in order."""
        unmatched: dict[str, list[Row]] = {}
        for row in self._in_order():
            unmatched.setdefault(folded(getattr(row, self.key)), []).append(row)
        seen: dict[str, Entry] = {}
        for entry in holder[self.name]:
            key = folded(entry[self.key])
            if seen.setdefault(key, entry) is not entry and self.unique:
                raise entry.mistake(self.key, f"This is given already, on line {seen[key].line}.")
            yield unmatched[key].pop(0) if unmatched.get(key) else None, entry
        place = f"{holder.place}.{self.name}".lstrip(".")
        left = [row for rows in unmatched.values() for row in rows]
        self.job.unnamed += [(self, row, f"{place}[{getattr(row, self.key)}]") for row in left]


def differing(wanted: Mapping[str, Any], present: Mapping[str, Any]) -> Fields:
    return {name: value for name, value in wanted.items() if name not in present or value != present[name]}


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def first_name_for(entry: Entry) -> str:
    """A slug is made from the first name, once. This gives the name that yields the entry's slug."""
    for name in (entry.get("name", ""), entry["slug"]):
        if make_slug(name, fallback="", taken=lambda slug: False) == entry["slug"] != "new":
            return str(name)
    raise Invalid.field("slug", "A slug is lower-case letters and digits, with single hyphens between, and not “new”.")


def present_people() -> dict[str, Person]:
    return {person.email: person for person in Person.objects.filter(offboarded_at=None)}


def teams() -> dict[str, Team]:
    return {team.name: team for team in Team.objects.all()}


def agents() -> dict[str, Agent]:
    return {agent.slug: agent for agent in Agent.objects.all()}


def models() -> dict[str, LanguageModel]:
    return {model.name: model for model in LanguageModel.objects.all()}


def look_up(entry: Entry, field: str, among: Mapping[str, Row], what: str) -> Any:
    """The row that the field names, or None; or, for a list, the rows."""
    known = {folded(name): row for name, row in among.items()}

    def one(name: str, item: int | None) -> Row:
        if folded(name) not in known:
            raise entry.mistake(field, f"There is no {what} “{name[:254]}”.{suggest(name, among)}", item)
        return known[folded(name)]

    given = entry.get(field)
    if isinstance(given, list):
        return [one(name, item) for item, name in enumerate(given)]
    return one(given, None) if given else None
