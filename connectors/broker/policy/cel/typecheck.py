"""Finds, before a rule is saved, what would make it fail or never hold: unknown names, and types that do not fit."""

from collections.abc import Iterable
from difflib import get_close_matches

from connectors.broker.policy.cel.environment import (
    ANY,
    ARGUMENTS,
    BOOLEAN,
    FUNCTIONS,
    GROUPS,
    LIST,
    LOOPS,
    MAP,
    METHODS,
    NUMBER,
    TEXT,
    VARIABLES,
    Signature,
)
from connectors.broker.policy.cel.parser import ConditionError, Node, path_of, text_of
from connectors.broker.policy.cel.values import TYPES

MAX_LOOPS = 2
_CONSTANTS = {"true": BOOLEAN, "false": BOOLEAN, "null": ANY, **dict.fromkeys(TYPES, ANY)}
_ROOTS = tuple(dict.fromkeys([*(name.partition(".")[0] for name in VARIABLES), ARGUMENTS]))
_OFTEN_MEANT = {"args": ARGUMENTS, "params": ARGUMENTS, "user": "person", "len": "size", "lower": "lowerAscii"}


def near_miss(word: str, known: Iterable[str]) -> str:
    spellings = {name.lower(): name for name in known}
    near = get_close_matches(_OFTEN_MEANT.get(word, word).lower()[:80], spellings, n=1)
    return f" Did you mean {spellings[near[0]]}?" if near else ""


def _unknown(what: str, node: Node, known: Iterable[str]) -> ConditionError:
    hint = near_miss(node.text, known) or f" There are: {', '.join(known)}."
    return ConditionError(f"There is no {what} called {node.text[:40]}.{hint}", node.at)


class TypeChecker:
    """Checks a tree, and notes what it reads."""

    def __init__(self, tree: Node) -> None:
        self.variables: dict[str, int] = {}
        """Each with the place where it is first read."""
        self.arguments: set[str | None] = set()
        """By name. None stands for all of them."""
        self.fields: set[str] = set()
        self.mentions: set[tuple[str, str]] = set()
        """Each variable with a text that it is compared to."""
        self.matches: list[Node] = []
        self._bound: list[str] = []
        if (found := self._type(tree)) not in (BOOLEAN, ANY):
            raise ConditionError(f"A condition must be true or false, and this is {found}. Compare it to something.")

    def _need(self, node: Node, *wanted: str) -> str:
        found = self._type(node)
        if ANY not in (found, *wanted) and found not in wanted:
            raise ConditionError(f"This is {found}, where {' or '.join(wanted)} is needed.", node.at)
        return found

    def _type(self, node: Node) -> str:
        match node.kind:
            case "name":
                return self._name(node)
            case "field" | "index":
                return self._part_of(node)
            case "function":
                return self._call(node, FUNCTIONS)
            case "method":
                return self._loop(node) if node.text in LOOPS else self._call(node, METHODS)
            case "operator":
                return self._operation(node)
        for part in node.parts:
            self._type(part)
        return {"text": TEXT, "number": NUMBER, "list": LIST, "map": MAP}[node.kind]

    def _name(self, node: Node) -> str:
        name = node.text
        if name in self._bound or name in _CONSTANTS:
            return _CONSTANTS.get(name, ANY)
        if name == ARGUMENTS:
            self.arguments.add(None)
            return MAP
        if name in GROUPS:
            fields = ", ".join(path for path in VARIABLES if path.startswith(name))
            raise ConditionError(f"Name one of the fields of {name}: {fields}.", node.at)
        if name not in VARIABLES:
            hint = near_miss(name, [*_ROOTS, *self._bound, "true", "false"])
            hint = hint or f" Put text in quotation marks, or use one of: {', '.join(_ROOTS)}."
            raise ConditionError(f"There is no variable called {name[:40]}.{hint}", node.at)
        self.variables.setdefault(name, node.at)
        return VARIABLES[name].type

    def _part_of(self, node: Node) -> str:
        whole, *key = node.parts
        root = whole.text if whole.kind == "name" else ""
        name = node.text if not key else text_of(key[0]) if key[0].kind == "text" else None
        if name is not None:
            self.fields.add(name)
        if root in GROUPS and not key:
            if (path := path_of(node)) not in VARIABLES:
                fields = [known.partition(".")[2] for known in VARIABLES if known.startswith(root)]
                raise _unknown(f"field of {root}", node, fields)
            self.variables.setdefault(path, whole.at)
            return VARIABLES[path].type
        if root == ARGUMENTS and name is not None:
            self.arguments.add(name)
        elif key:
            self._need(whole, LIST, MAP)
            self._need(key[0], TEXT, NUMBER, BOOLEAN)
        elif (found := self._type(whole)) not in (MAP, ANY):
            raise ConditionError(f"{path_of(whole) or 'This'} is {found}, and has no fields. Use it as it is.", node.at)
        return ANY

    def _call(self, node: Node, known: dict[str, Signature]) -> str:
        if node.text not in known:
            if node.text in METHODS:
                raise ConditionError(f"Write this after the text, as in tool.{node.text}(…).", node.at)
            raise _unknown("function", node, [*known, *(LOOPS if known is METHODS else ())])
        takes, gives = known[node.text]
        if len(node.parts) != len(takes):
            count = len(takes) - (node.kind == "method")
            raise ConditionError(f"{node.text} takes {'one value' if count else 'nothing'} in its brackets.", node.at)
        if node.text == "contains" and self._is_list(node.parts[0]):
            raise ConditionError('To look in a list, write "text" in the_list.', node.at)
        for part, wanted in zip(node.parts, takes, strict=True):
            self._need(part, *((TEXT, LIST, MAP) if node.text == "size" else (wanted,)))
        if node.text == "has" and path_of(node.parts[0]) in VARIABLES:
            raise ConditionError("This is always there. has() is for arguments.", node.at)
        if node.text == "matches":
            if node.parts[1].kind != "text":
                raise ConditionError("The pattern must be written out in quotation marks.", node.parts[1].at)
            self.matches.append(node)
        return gives

    @staticmethod
    def _is_list(node: Node) -> bool:
        return node.kind == "list" or (path_of(node) in VARIABLES and VARIABLES[path_of(node)].type == LIST)

    def _loop(self, node: Node) -> str:
        if len(node.parts) != 3 or node.parts[1].kind != "name":
            raise ConditionError(f"Write a name and an expression, as in {node.text}(item, item > 0).", node.at)
        items, name, body = node.parts
        if name.text in (*_ROOTS, *_CONSTANTS):
            raise ConditionError(f"The name {name.text} is taken. Choose another, such as item.", name.at)
        if len(self._bound) == MAX_LOOPS:
            raise ConditionError(f"Loops can be nested at most {MAX_LOOPS} deep.", node.at)
        self._need(items, LIST, MAP)
        self._bound.append(name.text)
        self._need(body, ANY if node.text == "map" else BOOLEAN)
        self._bound.pop()
        return LOOPS[node.text]

    def _operation(self, node: Node) -> str:
        sign, parts = node.text, node.parts
        if sign in ("&&", "||", "!", "-", "*", "/", "%"):
            wanted = BOOLEAN if sign in ("&&", "||", "!") else NUMBER
            found = {self._need(part, wanted) for part in parts}
            return ANY if sign == "-" and ANY in found else wanted
        if sign == "?":
            self._need(parts[0], BOOLEAN)
            return self._alike(node, *map(self._type, parts[1:]))
        left, right = parts
        if sign == "in":
            self._type(left)
            self._need(right, LIST, MAP)
            self._note(right, [left])
            if left.kind == "text":
                self.fields.add(text_of(left))
            if right.kind == "list":
                self._note(left, right.parts)
            return BOOLEAN
        both = self._alike(node, self._type(left), self._type(right))
        if sign in ("==", "!="):
            self._note(left, [right])
            self._note(right, [left])
        elif sign != "+" and "risk" in map(path_of, parts):
            raise ConditionError('This would compare letters. Write risk in ["high", "critical"].', node.at)
        return both if sign == "+" else BOOLEAN

    @staticmethod
    def _alike(node: Node, one: str, other: str) -> str:
        if ANY in (one, other):
            return ANY
        if one != other:
            raise ConditionError(f"One side of {node.text} is {one}, and the other is {other}.", node.at)
        return one

    def _note(self, node: Node, others: Iterable[Node]) -> None:
        if (variable := VARIABLES.get(path := path_of(node))) is None:
            return
        for other in others:
            if other.kind != "text":
                continue
            text = text_of(other)
            if variable.choices and text not in variable.choices:
                hint = near_miss(text, variable.choices) or f" It is one of: {', '.join(variable.choices)}."
                raise ConditionError(f"{path} is never {text[:40]!r}.{hint}", other.at)
            if variable.lower_case and text != text.lower():
                raise ConditionError(f"{path} is always in lower case, so this would never match.", other.at)
            self.mentions.add((path, text))
