"""CEL's values, and its operators and functions on them. One that does not apply raises one of `FAULTS`."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

import re2  # type: ignore[import-untyped]
from pydantic_core import SchemaError, SchemaValidator, core_schema

FAULTS = (LookupError, TypeError, ValueError, ArithmeticError)
_INT_LIMIT, _SECOND = 2**63, 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_1, _YEAR_10000 = -62_135_596_800 * _SECOND, 253_402_300_800 * _SECOND
_UNITS = {"ns": 1, "us": 1000, "\u00b5s": 1000, "ms": 10**6, "s": _SECOND, "m": 60 * _SECOND, "h": 3600 * _SECOND}
_SPAN = re.compile(rf"(\d+(?:\.\d*)?|\.\d+)({'|'.join(_UNITS)})", re.ASCII)
_DURATION = re.compile(rf"[+-]?(?:0|(?:{_SPAN.pattern})+)", re.ASCII)
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)
_INT = re.compile(r"[+-]?\d+", re.ASCII)
_DOUBLE = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity|nan)", re.ASCII | re.IGNORECASE)
_LONGEST_TO_CONVERT = 400
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class Uint(int):
    """A whole number with no sign, as in 5u."""


@dataclass(frozen=True, order=True, slots=True)
class Timestamp:
    nanoseconds: int

    def __post_init__(self) -> None:
        if not _YEAR_1 <= self.nanoseconds < _YEAR_10000:
            raise OverflowError


@dataclass(frozen=True, order=True, slots=True)
class Duration:
    nanoseconds: int

    def __post_init__(self) -> None:
        whole(self.nanoseconds)


class _BooleanKey(Enum):
    """Stands for true or false as a map's key, where Python would take them for 1 and 0."""

    TRUE, FALSE = True, False


TYPES = {"int": int, "double": float, "bool": bool, "string": str, "list": list, "map": dict}
_NUMBERS = (int, float, Uint)
_ORDERED = (*_NUMBERS, str, bool, Timestamp, Duration)


def whole(number: int) -> int:
    if not -_INT_LIMIT <= number < _INT_LIMIT:
        raise OverflowError
    return number


def unsigned(number: int) -> Uint:
    if not 0 <= number < 2 * _INT_LIMIT:
        raise OverflowError
    return Uint(number)


def only(wanted: type, value: Any) -> Any:
    if type(value) is not wanted:
        raise TypeError
    return value


def _key(value: Any) -> Any:
    return _BooleanKey(value) if type(value) is bool else value


def map_of(keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    made = dict(zip(map(_key, keys), values, strict=True))
    if len(made) < len(keys) or any(type(key) not in (str, int, Uint, bool) for key in keys):
        raise TypeError
    return made


def items_of(value: Any) -> list[Any]:
    """What a loop goes over: a list's items, or a map's keys."""
    if type(value) is list:
        return value
    return [key.value if type(key) is _BooleanKey else key for key in only(dict, value)]


def index(value: Any, key: Any) -> Any:
    if type(value) is dict:
        return value[_key(key)]
    if type(value) is not list or type(key) not in _NUMBERS or key != int(key):
        raise TypeError
    if key < 0:
        raise IndexError
    return value[int(key)]


def equal(one: Any, other: Any) -> bool:
    kind, other_kind = type(one), type(other)
    if kind is not other_kind:
        return kind in _NUMBERS and other_kind in _NUMBERS and operator.eq(*_alike(one, other)) is True
    if kind is list:
        return len(one) == len(other) and all(map(equal, one, other))
    if kind is dict:
        return one.keys() == other.keys() and all(equal(value, other[key]) for key, value in one.items())
    return bool(one == other)


def _alike(one: Any, other: Any) -> tuple[Any, Any]:
    if type(one) not in _NUMBERS or type(other) not in _NUMBERS:
        raise TypeError
    return (float(one), float(other)) if float in (type(one), type(other)) else (one, other)


def _order(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def ordered(one: Any, other: Any) -> Any:
        if type(one) is type(other) and type(one) in _ORDERED:
            return compare(one, other)
        return compare(*_alike(one, other))

    return ordered


def _is_in(value: Any, among: Any) -> bool:
    if type(among) is list:
        return value in among if type(value) is str else any(equal(value, item) for item in among)
    return _key(value) in only(dict, among)


def _comparable(one: Any, other: Any) -> bool:
    kind = type(one)
    if kind is not type(other):
        return kind in _NUMBERS and type(other) in _NUMBERS
    if kind is dict:
        return one.keys() != other.keys() or all(_comparable(value, other[key]) for key, value in one.items())
    return kind is not list or len(one) != len(other) or all(map(_comparable, one, other))


def _strictly_equal(one: Any, other: Any) -> bool:
    """CEL finds "5" unequal to 5, where a server may well take one for the other."""
    if not _comparable(one, other):
        raise TypeError
    return equal(one, other)


def _strictly_in(value: Any, among: Any) -> bool:
    if _is_in(value, among):
        return True
    if not all(item is None or _comparable(value, item) for item in among):
        raise TypeError
    return False


def _quotient(one: Any, other: Any) -> Any:
    if type(one) is float:
        return one / other if other else one * math.copysign(math.inf, other)
    # Python rounds down, and CEL towards zero.
    return abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)


def _remainder(one: Any, other: Any) -> Any:
    if type(one) is float:
        raise TypeError
    return one - other * whole(_quotient(one, other)) if other < 0 else one - other * _quotient(one, other)


_RANGES: dict[type, Callable[[Any], Any]] = {int: whole, Uint: unsigned, float: float}
_Times = dict[tuple[type, type], type]
_SUMS: _Times = {(Duration, Duration): Duration, (Timestamp, Duration): Timestamp, (Duration, Timestamp): Timestamp}
_GAPS: _Times = {(Duration, Duration): Duration, (Timestamp, Duration): Timestamp, (Timestamp, Timestamp): Duration}


def _arithmetic(work: Callable[[Any, Any], Any], times: _Times, joins: tuple[type, ...] = ()) -> Callable[..., Any]:
    def calculate(one: Any, other: Any) -> Any:
        kind = type(one)
        if kind is type(other) and kind in _RANGES:
            return _RANGES[kind](work(one, other))
        if kind is type(other) and kind in joins:
            return work(one, other)
        if gives := times.get((kind, type(other))):
            return gives(work(one.nanoseconds, other.nanoseconds))
        raise TypeError

    return calculate


def _size(value: Any) -> int:
    if type(value) not in (str, list, dict):
        raise TypeError
    return len(value)


def _read(form: re.Pattern[str], text: Any) -> re.Match[str]:
    """Python's own readers also take spaces, underscores and the digits of other scripts."""
    if len(only(str, text)) > _LONGEST_TO_CONVERT or not (found := form.fullmatch(text)):
        raise ValueError
    return found


def _int(value: Any) -> int:
    if type(value) is Timestamp:
        return value.nanoseconds // _SECOND
    if type(value) is float and value <= -_INT_LIMIT:
        raise OverflowError
    return whole(int(value if type(value) in _NUMBERS else _read(_INT, value)[0]))


def _double(value: Any) -> float:
    return float(value if type(value) in _NUMBERS else _read(_DOUBLE, value)[0])


def _string(value: Any) -> str:
    kind = type(value)
    if kind is bool:
        return "true" if value else "false"
    if kind is float:
        return f"{Decimal(repr(value)).normalize():f}"
    if kind is Duration:
        return f"{Decimal(value.nanoseconds).scaleb(-9).normalize():f}s"
    if kind is Timestamp:
        seconds, rest = divmod(value.nanoseconds, _SECOND)
        fraction = f".{rest:09}".rstrip("0.")
        return (_EPOCH + timedelta(seconds=seconds)).isoformat().replace("+00:00", f"{fraction}Z")
    return str(value if kind in _NUMBERS else only(str, value))


def _timestamp(value: Any) -> Timestamp:
    if type(value) is Timestamp:
        return value
    if type(value) is int:
        return Timestamp(value * _SECOND)
    moment, fraction, zone = _read(_TIMESTAMP, only(str, value).upper()).groups("")
    seconds = (datetime.fromisoformat(moment + zone) - _EPOCH) // timedelta(seconds=1)
    return Timestamp(seconds * _SECOND + int(fraction[:9].ljust(9, "0")))


def _duration(value: Any) -> Duration:
    if type(value) is Duration:
        return value
    spans = _SPAN.findall(_read(_DURATION, value)[0])
    length = int(sum(Decimal(number) * _UNITS[unit] for number, unit in spans))
    return Duration(-length if value[0] == "-" else length)


@lru_cache(maxsize=128)
def searcher(pattern: str) -> Callable[[str], object]:
    """CEL's patterns are RE2's. Stored rules may use syntax that only Rust's engine, also linear in time, reads."""
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 2 << 20
    try:
        search = re2.compile(pattern.encode(), options).search
    except re2.error:
        try:
            return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")).isinstance_python
        except SchemaError:
            raise ValueError from None
    return lambda text: search(text.encode())


UNARY: dict[str, Callable[[Any], Any]] = {
    "!": lambda value: not only(bool, value),
    "-": lambda value: -value if type(value) is float else whole(-only(int, value)),
    "size": _size,
    "int": _int,
    "double": _double,
    "string": _string,
    "type": type,
    "timestamp": _timestamp,
    "duration": _duration,
    "lowerAscii": lambda text: only(str, text).encode().lower().decode(),
    "trim": lambda text: only(str, text).strip(_WHITE_SPACE),
}
BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "==": equal,
    "!=": lambda one, other: not equal(one, other),
    "<": _order(operator.lt),
    "<=": _order(operator.le),
    ">": _order(operator.gt),
    ">=": _order(operator.ge),
    "in": _is_in,
    "strictly ==": _strictly_equal,
    "strictly !=": lambda one, other: not _strictly_equal(one, other),
    "strictly in": _strictly_in,
    "[": index,
    "+": _arithmetic(operator.add, _SUMS, (str, list)),
    "-": _arithmetic(operator.sub, _GAPS),
    "*": _arithmetic(operator.mul, {}),
    "/": _arithmetic(_quotient, {}),
    "%": _arithmetic(_remainder, {}),
    "contains": lambda text, part: only(str, part) in only(str, text),
    "startsWith": lambda text, part: only(str, text).startswith(only(str, part)),
    "endsWith": lambda text, part: only(str, text).endswith(only(str, part)),
    "matches": lambda text, pattern: bool(searcher(only(str, pattern))(only(str, text))),
}
