"""Reads YAML against a shape, so that `no` or `1.10` is text where text is wanted, and every value has its line."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, time
from difflib import get_close_matches
from typing import Any

import yaml

from audit.text import printable
from people.api.json import load
from people.errors import Invalid, Problem

MOST_PARTS = 1_000_000
MOST_DEPTH = 20
MOST_MISTAKES = 20

_NOTHING = ("", "~", "null")
_SLIPS = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"^```": "Take out the lines of backticks around it.",
    r"(^ *|[:-])\u00a0": "It has a no-break space where a plain one belongs.",
}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Mistakes(Problem):
    code = "invalid_file"

    @classmethod
    def at(cls, line: int, place: str, message: str) -> "Mistakes":
        return cls(printable(f"Line {line}{f', at {place}' if place else ''}: {message}", 2000))


class Entry(dict[str, Any]):
    """A mapping that knows where in the file it stands."""

    def __init__(self, place: str, line: int) -> None:
        self.place, self.line = place, line
        self.lines: dict[tuple[str, int | None], int] = {}

    def mistake(self, field: str, message: str, item: int | None = None) -> Mistakes:
        if field not in self:
            return Mistakes.at(self.line, self.place, message)
        return Mistakes.at(self.lines[field, item], _inside(self.place, field), message)

    @contextmanager
    def blamed(self, field: str = "") -> Iterator[None]:
        """Places what an action refuses, at the field that it names if the file has that one."""
        try:
            yield
        except Mistakes:
            raise
        except Problem as problem:
            named = [name for name in problem.fields if name in self] if isinstance(problem, Invalid) else []
            advice = " Here, add --understood." if problem.code == "shared_key_warning" else ""
            raise self.mistake(named[0] if named else field, problem.message + advice) from None


@dataclass(frozen=True)
class Value:
    wanted: str
    read: Callable[[str], Any]
    may_be_empty: bool = False
    empty: Any = None


@dataclass(frozen=True)
class Many:
    item: "Shape"
    may_be_unset: bool = False


@dataclass(frozen=True)
class Record:
    fields: Mapping[str, "Shape"]
    key: str = ""
    """The field that it must have, and is known by."""


@dataclass(frozen=True)
class Named:
    """A mapping whose keys are the writer's own."""

    item: "Shape"


@dataclass(frozen=True)
class Data:
    """Whatever JSON can hold. Only what JSON reads as a number, true or false is one, so `no` stays text."""

    depth: int = 5


Shape = Value | Many | Record | Named | Data


def _whole(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text.strip()):
        raise ValueError
    return int(text)


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text.strip())
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


TEXT = Value("text", str, may_be_empty=True, empty="")
TEXT_OR_NONE = Value("text", str, may_be_empty=True)
WORD = Value("a word", lambda text: text.strip().lower(), may_be_empty=True, empty="")
FLAG = Value("true or false", lambda text: _FLAGS[text.strip().lower()])
WHOLE = Value("a whole number, in digits alone", _whole)
WHOLE_OR_NONE = Value("a whole number in digits alone, or nothing", _whole, may_be_empty=True)
NUMBER_OR_NONE = Value("a number such as 2.5, or nothing", float, may_be_empty=True)
MOMENT_OR_NONE = Value("a time such as 2030-01-31T17:00:00Z, or nothing", _moment, may_be_empty=True)
TIME = Value("a time of day such as 09:30", lambda text: time.fromisoformat(text.strip().zfill(5)))


def read(text: str, shape: Record) -> Entry:
    try:
        _check_depth(text)
        node = yaml.compose(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f" ({error.context}, line {error.context_mark.line + 1})" if error.context_mark else ""
        raise _slip(text, line) or Mistakes.at(line, "", f"This is not valid YAML: {error.problem}{begun}.") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Mistakes.at(line, "", "This line holds a control character. Save the file as UTF-8 text.") from None
    if node is None:
        raise Mistakes("The file is empty.")
    reader = _Reader()
    entry: Entry = reader.read(node, shape, "")
    if reader.mistakes:
        raise Mistakes("\n".join(list(dict.fromkeys(reader.mistakes))[:MOST_MISTAKES]))
    return entry


def suggest(name: str, known: Any) -> str:
    near = get_close_matches(name[:200], list(known), n=1)
    return f" Did you mean {near[0]}?" if near else ""


def _slip(text: str, line: int) -> Mistakes | None:
    """What cannot be seen, or came along with a paste. The parser may notice it a line late."""
    for number, content in list(enumerate(text.split("\n"), 1))[max(line - 2, 0) : line]:
        for pattern, advice in _SLIPS.items():
            if re.search(pattern, content):
                return Mistakes.at(number, "", f"This is not valid YAML. {advice}")
    return None


def _check_depth(text: str) -> None:
    """The composer recurses in C, with no limit of its own."""
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MOST_DEPTH:
            raise Mistakes.at(_line(event), "", f"The file nests deeper than {MOST_DEPTH} levels.")


class _Reader:
    def __init__(self) -> None:
        self.mistakes: list[str] = []
        self.parts = 0

    def read(self, node: yaml.Node, shape: Shape, place: str) -> Any:
        self.parts += 1
        if self.parts > MOST_PARTS:
            raise Mistakes.at(_line(node), place, f"With its aliases, the file has over {MOST_PARTS:,} parts.")
        if isinstance(shape, Data):
            return self._data(node, shape, place)
        if isinstance(shape, Value):
            return self._value(node, shape, place)
        if isinstance(shape, Many):
            return self._list(node, shape, place)
        return self._mapping(node, shape, place)

    def _note(self, node: yaml.Node, place: str, message: str) -> None:
        self.mistakes.append(Mistakes.at(_line(node), place, message).message)

    def _data(self, node: yaml.Node, shape: Data, place: str) -> Any:
        if isinstance(node, yaml.ScalarNode):
            try:
                return None if _is_empty(node) else node.value if node.style else load(node.value.lower())
            except Invalid:
                return node.value
        if not shape.depth:
            self._note(node, place, "This nests too deeply.")
            return None
        inner = Data(shape.depth - 1)
        return self.read(node, Many(inner) if isinstance(node, yaml.SequenceNode) else Named(inner), place)

    def _value(self, node: yaml.Node, shape: Value, place: str) -> Any:
        if _is_empty(node) and shape.may_be_empty:
            return shape.empty
        if not isinstance(node, yaml.ScalarNode):
            self._note(node, place, f"Give {shape.wanted}. Text with a colon or a bracket in it needs quotes.")
        elif "\0" in node.value:
            self._note(node, place, "This holds a character that cannot be stored.")
        else:
            try:
                return shape.read(node.value)
            except (ValueError, KeyError, OverflowError):
                self._note(node, place, f"Give {shape.wanted}.")
        return None

    def _list(self, node: yaml.Node, shape: Many, place: str) -> list[Any] | None:
        if _is_empty(node):
            return None if shape.may_be_unset else []
        if not isinstance(node, yaml.SequenceNode):
            self._note(node, place, "Give a list: each item on a line that starts with a dash, or all in [brackets].")
            return []
        return [
            self.read(item, shape.item, f"{place}[{_label(item, shape.item) or number}]")
            for number, item in enumerate(node.value, 1)
        ]

    def _mapping(self, node: yaml.Node, shape: Record | Named, place: str) -> Entry:
        entry = Entry(place, _line(node))
        if not isinstance(node, yaml.MappingNode) and not _is_empty(node):
            self._note(node, place, "Give lines of the form name: value.")
            return entry
        for key, value in () if _is_empty(node) else node.value:
            name = str(key.value).strip() if isinstance(key, yaml.ScalarNode) else ""
            name = name.lower() if isinstance(shape, Record) else name
            if isinstance(shape, Record) and name not in shape.fields:
                advice = suggest(name, shape.fields) or f" There are: {', '.join(shape.fields)}."
                self._note(key, place, f"There is no field “{name[:80]}” here.{advice}")
            elif name in entry:
                self._note(key, _inside(place, name), f"This is given already, on line {entry.lines[name, None]}.")
            else:
                inner = shape.fields[name] if isinstance(shape, Record) else shape.item
                entry[name], entry.lines[name, None] = self.read(value, inner, _inside(place, name)), _line(key)
                if isinstance(value, yaml.SequenceNode):
                    entry.lines |= {(name, index): _line(item) for index, item in enumerate(value.value)}
        if isinstance(shape, Record) and shape.key and not _label(node, shape):
            self._note(node, place, f"Give its {shape.key}.")
        return entry


def _label(node: yaml.Node, shape: Shape) -> str:
    if not (isinstance(shape, Record) and isinstance(node, yaml.MappingNode)):
        return ""
    pairs = (pair for pair in node.value if all(isinstance(part, yaml.ScalarNode) for part in pair))
    return next((value.value.strip()[:80] for key, value in pairs if key.value.lower() == shape.key), "")


def _is_empty(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null" and isinstance(node, yaml.ScalarNode) and node.value.lower() in _NOTHING


def _inside(place: str, name: str) -> str:
    return f"{place}.{name}" if place else name


def _line(part: Any) -> int:
    return int(part.start_mark.line) + 1
