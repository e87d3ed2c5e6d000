"""Reads a condition into a tree, which is then checked, costed and evaluated."""

import re
from dataclasses import dataclass
from typing import NamedTuple

MAX_LENGTH = 2000
MAX_DEPTH = 24

_TEXT = (
    r'''[rR](?:""".*?"""|'{3}.*?'{3}|"[^"\n]*"|'[^'\n]*')'''
    r'''|"""(?:\\.|[^\\])*?"""|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\''''
)
_TOKEN = re.compile(
    rf"(?P<blank>[ \t\n\f]+|//[^\n]*)|(?P<text>{_TEXT})"
    r"|(?P<number>0x[0-9a-fA-F]+[uU]?|[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?[uU]?)"
    r"|(?P<name>[A-Za-z_][A-Za-z0-9_]*)|(?P<sign>&&|\|\||[=!<>]=|.)",
    re.DOTALL,
)
_PASTED = re.compile(
    rf"(?P<kept>//[^\n]*|{_TEXT})|[\u201c\u201d](?P<double>[^\"\n]*?)[\u201c\u201d]"
    r"|[\u2018\u2019](?P<single>[^'\n]*?)[\u2018\u2019]|[^\S\n\t]|[\u200b\ufeff]",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_ESCAPED = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))
_LEVELS = (("||",), ("&&",), ("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))
_MEANT = {"=": "==", "and": "&&", "&": "&&", "or": "||", "|": "||", "contains": ".contains()", "not": "!"}


class ConditionError(Exception):
    def __init__(self, reason: str, at: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.at = reason, at

    def position(self, source: str) -> tuple[int, int]:
        """The line and the column, each from 1."""
        return source.count("\n", 0, self.at) + 1, self.at - source.rfind("\n", 0, self.at)


class _Token(NamedTuple):
    kind: str
    text: str
    at: int


@dataclass(frozen=True, slots=True)
class Node:
    kind: str
    """text, number, name, field, index, function, method, operator, list or map."""
    text: str
    at: int
    parts: tuple["Node", ...] = ()
    """A field's or a method's first part is what it is taken from."""
    depth: int = 1


def path_of(node: Node) -> str:
    """Such as `kind` or `person.email`, when the node is no more than that."""
    if node.kind == "field" and node.parts[0].kind == "name":
        return f"{node.parts[0].text}.{node.text}"
    return node.text if node.kind == "name" else ""


def text_of(literal: Node) -> str:
    def unescaped(found: re.Match[str]) -> str:
        if (code := found[1]) in _ESCAPED:
            return _ESCAPED[code]
        point = -1 if len(code) == 1 else int(code, 8) if code[0].isdigit() else int(code[1:], 16)
        if not 0 <= point <= 0x10FFFF or 0xD800 <= point <= 0xDFFF:
            reason = r'This is not a valid escape. Write a backslash as \\, or put r before the text: r"\d".'
            raise ConditionError(reason, literal.at)
        return chr(point)

    quoted = literal.text.lstrip("rR")
    marks = 3 if quoted.startswith(quoted[0] * 3) else 1
    return _ESCAPE.sub(unescaped, quoted[marks:-marks]) if quoted == literal.text else quoted[marks:-marks]


def tidy(source: str) -> str:
    """Undoes what a browser or a word processor does to code. Quoted text is left as it is."""

    def plain(found: re.Match[str]) -> str:
        quote = {"double": '"', "single": "'", "kept": ""}.get(found.lastgroup or "")
        return " " if quote is None else quote + found[found.lastgroup or 0] + quote

    source = source.replace("\r\n", "\n").replace("\r", "\n")
    return (source if len(source) > 2 * MAX_LENGTH else _PASTED.sub(plain, source)).strip()


def read(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise ConditionError(f"A condition can have at most {MAX_LENGTH:,} characters.", MAX_LENGTH)
    if broken := re.search(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]", source):
        raise ConditionError("This is a control character or a broken one.", broken.start())
    reader = _Parser(source)
    tree = reader.expression()
    reader.expect("", "an operator such as &&")
    return tree


def _node(kind: str, token: _Token, *parts: Node) -> Node:
    depth = 1 + max((part.depth for part in parts), default=0)
    if depth > MAX_DEPTH:
        raise _too_deep(token)
    return Node(kind, token.text, token.at, parts, depth)


def _too_deep(token: _Token) -> ConditionError:
    return ConditionError(f"This is nested more than {MAX_DEPTH} deep. Split it into several rules.", token.at)


class _Parser:
    def __init__(self, source: str) -> None:
        found = [_Token(it.lastgroup or "", it[0], it.start()) for it in _TOKEN.finditer(source)]
        self._left = [_Token("end", "", len(source)), *(token for token in reversed(found) if token.kind != "blank")]
        self._nesting = 0

    def _take(self, *texts: str) -> _Token | None:
        return self._left.pop() if self._left[-1].text in texts else None

    def expect(self, text: str, wanted: str = "") -> None:
        if not self._take(text):
            raise self._unexpected(wanted or text)

    def _unexpected(self, wanted: str) -> ConditionError:
        kind, text, at = self._left[-1]
        if kind == "end":
            return ConditionError(f"The condition ends where {wanted} should follow.", at)
        if text in ("'", '"'):
            return ConditionError("This quotation mark is never closed.", at)
        hint = f" Did you mean {_MEANT[text.lower()]}?" if text.lower() in _MEANT else ""
        return ConditionError(f"Expected {wanted}, not {text[:40]!r}.{hint}", at)

    def expression(self) -> Node:
        self._nesting += 1
        if self._nesting > MAX_DEPTH:
            raise _too_deep(self._left[-1])
        node = self._operation(0)
        if mark := self._take("?"):
            then = self._operation(0)
            self.expect(":")
            node = _node("operator", mark, node, then, self.expression())
        self._nesting -= 1
        return node

    def _operation(self, level: int) -> Node:
        if level == len(_LEVELS):
            return self._operand()
        node = self._operation(level + 1)
        while sign := self._take(*_LEVELS[level]):
            # A long row of && or || is not nesting.
            in_a_row = node.kind == "operator" and node.text == sign.text and sign.text in ("&&", "||")
            node = _node("operator", sign, *(node.parts if in_a_row else [node]), self._operation(level + 1))
        return node

    def _operand(self) -> Node:
        signs = list(iter(lambda: self._take("!", "-"), None))
        node = self._value()
        while mark := self._take(".", "["):
            if mark.text == "[":
                node = _node("index", mark, node, self.expression())
                self.expect("]")
                continue
            if self._left[-1].kind != "name":
                raise self._unexpected("a field's name")
            name = self._left.pop()
            node = _node("method", name, node, *self._items(")")) if self._take("(") else _node("field", name, node)
        for sign in reversed(signs):
            node = _node("operator", sign, node)
        return node

    def _value(self) -> Node:
        if self._take("("):
            node = self.expression()
            self.expect(")")
            return node
        if mark := self._take("[", "{"):
            return _node("list", mark, *self._items("]")) if mark.text == "[" else _node("map", mark, *self._items("}"))
        if self._left[-1].kind in ("sign", "end") or self._left[-1].text == "not":
            raise self._unexpected("a value")
        token = self._left.pop()
        if token.kind == "name" and self._take("("):
            return _node("function", token, *self._items(")"))
        return _node(token.kind, token)

    def _items(self, closing: str) -> list[Node]:
        items: list[Node] = []
        while not self._take(closing):
            items.append(self.expression())
            if closing == "}":
                self.expect(":")
                items.append(self.expression())
            if not self._take(","):
                self.expect(closing)
                break
        return items
