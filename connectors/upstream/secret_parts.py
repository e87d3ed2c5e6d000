"""Which parts of an address or a header are secrets, and the marks that stand for them wherever they are shown."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

MARK = re.compile(r"\[hidden(?::[0-9a-f]{8})?\]")

_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|sig|cred|code|session|cookie|jwt|bearer|access", re.I)
_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASS(WORD)?|PWD|CREDENTIALS?)$", re.I)
_PUBLIC_PARAMETER = re.compile(
    r"(project|tenant|org|organi[sz]ation|workspace)([_-]?(id|ref|slug))?|audience|scope|access_type", re.I
)
_PUBLIC_HEADER = re.compile(
    r"(.*[-_])?(project|tenant|org|organi[sz]ation|workspace|account|team|region|email)([_-]?(id|ref|slug|name))?"
    r"|accept(-.*)?|user-agent",
    re.I,
)
_FILLERS = ("api_token", "x-oauth-basic")
_TOKEN = re.compile(r"[^@\s]{16,}")
_WORD = re.compile(r"(?!.*[^aeiouy]{5})([a-z]{1,8}|[a-z]{5,12}(ion|ing|ent|er|or|ity|nce|al|ive|ry|ure|ble|ics))")
_LABEL = re.compile(
    r"v?\d{1,4}(\.\d{1,3}){0,2}|20\d\d-\d\d(-\d\d)?([.-][a-z]{1,10})?"  # A small number, a version or a date.
    r"|[a-z]{2}(-[a-z]{3,9}){1,2}-?\d|[a-z]{2}[-_][A-Z]{2}|(application|text)/[a-z]{1,10}"  # A region, locale or type.
)
_LONGEST_ORDINARY = 24
"""Of what either pattern above matches."""
_NAMED = re.compile(r"[^=]+=+[^=]|[a-z_-]+=$")
_USER = re.compile(r"(?<=://)[^/?#]+(?=@)")
_ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")


def is_ordinary(text: str) -> bool:
    """Whether it is a word or a label that turns up in texts by itself, such as `admin`, `v2` or `repos,issues`."""
    if len(text) > _LONGEST_ORDINARY and "," not in text and " " not in text:
        return False
    return all(
        _LABEL.fullmatch(word) or (word in (word.lower(), word.upper(), word.title()) and _WORD.fullmatch(word.lower()))
        for word in re.split(", ?", text.replace(" ", ",", 1) if "," not in text else text)
    )


def is_secret(name: str, value: str) -> bool:
    """What is not plainly harmless counts as a secret."""
    return bool(value and (_SECRET_NAME.search(name) or not is_ordinary(value)))


def secrets_in_address(address: str, *, whole: bool = False) -> list[tuple[str, str]]:
    """Each with its parameter's name, if it has one. With `whole`, the path is secret too."""
    found = [(unquote_plus(name), value) for name, _, value in _pairs(address) if whole or _is_hidden(name, value)]
    if whole and (path := address.removeprefix(origin_of(address)).partition("?")[0].strip("/")):
        found += [("", part) for part in (path, *path.split("/")) if not is_ordinary(part)]
    return [(name, form) for name, value in found for form in {value, unquote(value), unquote_plus(value)}]


def secrets_in_header(value: str) -> set[str]:
    """A server may repeat the token without its scheme, or one cookie of several."""
    after_scheme = re.findall(r"^[A-Za-z-]+ +(\S+)$", value)
    return {value, *after_scheme, *re.findall(r'[\w-]="?([^\s;,"=][^\s;,"]*)', value)}


@lru_cache(maxsize=256)
def is_public_header(name: str) -> bool:
    """Whether its value only says whose data is meant, as a server's answers rightly do too."""
    return bool(_PUBLIC_HEADER.fullmatch(name)) and not _SECRET_NAME.search(name)


def secrets_in_pair(user: str, password: str) -> set[str]:
    """Some vendors take the key as the user name, with any password or a fixed one."""
    if not password or password in _FILLERS:
        return {user}
    return {user, password} if is_ordinary(password) and _TOKEN.fullmatch(user) else {password}


def secrets_in_environment(variables: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Only what says that it is one. Most variables are paths and names, which a server's answers rightly hold."""
    found = []
    for name, value in variables:
        if _SECRET_VARIABLE.search(name) and not value.startswith("/"):
            found.append((name, value))
        for user in _USER.findall(value):
            found += [("password", form(user.partition(":")[2])) for form in (str, unquote)]
    return found


def with_marks(address: str, digest: Callable[[list[str]], str], *, whole: bool = False) -> str:
    """The address as it is stored and shown. A mark differs when its secret does, so these can be compared."""

    def mark(*parts: str) -> str:
        return parts[-1] if MARK.fullmatch(parts[-1]) else mark_for(digest(list(parts)))

    origin, base = origin_of(address), address.partition("?")[0]
    if whole and (rest := address.removeprefix(origin).removeprefix("/")):
        return f"{origin}/{mark(origin, rest)}"
    pairs = [
        f"{n}{sign}{mark(base, n, value) if _is_hidden(n, value) else value}" for n, sign, value in _pairs(address)
    ]
    return _joined(_USER.sub(lambda user: mark(base, user[0]), base, 1), pairs)


def mark_for(digest: str) -> str:
    return f"[hidden:{digest[:8]}]"


def without_marks(typed: str, stored: str) -> str:
    """Puts the stored secrets in place of their marks, if the address still leads where they were given for."""
    base, origin = typed.partition("?")[0], origin_of(stored)
    if origin and MARK.fullmatch(typed.removeprefix(f"{origin}/")):
        return stored
    if base != stored.partition("?")[0]:
        return typed
    held: dict[str, list[str]] = {}
    for name, _, value in _pairs(stored):
        if _is_hidden(name, value):
            held.setdefault(name, []).append(value)
    pairs = []
    for name, sign, value in _pairs(typed):
        earlier = held[name].pop(0) if held.get(name) and _is_hidden(name, value) else value
        pairs.append(f"{name}{sign}{earlier if MARK.fullmatch(value) else value}")
    return _joined(base, pairs)


def without_secrets(address: str, *, whole: bool = False) -> str:
    """What may be told to a third party."""
    if whole:
        return origin_of(address)
    return _joined(address.partition("?")[0], ["".join(it) for it in _pairs(address) if not _is_hidden(it[0], it[2])])


def origin_of(address: str) -> str:
    return found[0] if (found := _ORIGIN.match(address)) else ""


def _is_hidden(name: str, value: str) -> bool:
    return is_secret(unquote_plus(name), unquote_plus(value)) and not _PUBLIC_PARAMETER.fullmatch(name)


def _pairs(address: str) -> list[tuple[str, str, str]]:
    """A name, its sign and its value. A part that stands alone, with base64's padding or without, has no name."""
    _, asks, query = address.partition("?")
    return [
        part.partition("=") if _NAMED.match(part) else ("", "", part) for part in (query.split("&") if asks else ())
    ]


def _joined(base: str, pairs: list[str]) -> str:
    return f"{base}?{'&'.join(pairs)}" if pairs else base
