"""Finds each kind of value. A quick search names the candidates, and a check digit or a numbering plan decides."""

import re
from collections.abc import Callable, Iterator, Set
from functools import cache

import phonenumbers
from stdnum import luhn, numdb
from stdnum.iso7064 import mod_97_10
from stdnum.us import ssn

from connectors.registry.redaction.matching import linear
from connectors.registry.redaction.passage import Passage, Place

_TOKENS = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    r"(?:gh[pousr]|npm|hf|shp(?:at|ca|pa|ss)|whsec|ntn|lin_api|do[opr]_v1|[sr]k_(?:live|test))_[A-Za-z0-9+/=]{16,}",
    r"(?:github_pat_|pb[a-z]_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|GOCSPX-|pypi-AgE|ATATT|AIza)[\w=-]{20,}",
    r"sk-(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    r"ya29\.[\w.-]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}(?:\.[\w-]*){2,4}",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}",
)
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\w+/=\s:,]|-\w)*(?:-----END [A-Z ]*-----)?"
_TOKEN = linear(rf"\b(?:{'|'.join(_TOKENS)})|{_PRIVATE_KEY}")
_SCHEME = r"""[Bb]earer|Basic|(?i:authorization["']?[:=] ?["']?[a-z-]{3,12})"""
_CREDENTIAL = linear(rf"""\b(?:{_SCHEME}) [\w.~+/-]{{12,}}=*|://[^\s:/@"'\\]*:[^\s/@"\\]+@""")
_SECRET_NAME = linear(
    r"(?i)(?:pass(?:word|wd|phrase)|\bpwd|secret|token|(?:api|secret|private|access|account|signing)[_ -]?key)"
    r"""(?:["']?\s*[:=]|>|"\s*,\s*"value")"""
)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]++[./-]?)++")
_NAME = re.compile(r"[\w -]*\w")
_PASSWORD_LABEL = re.compile(r"(?i)[\w -]{0,40}pass(?:word|wd|phrase) *+: ++")
"""At the start of a line, where a password of several words needs no quotes."""
_WORDS_OF_LINE = re.compile(r"""(?: ++[^\s"=:]++(?![=:]))*+""")
_NOT_A_SECRET = re.compile(r"(?i)(?:page|next|sync|continuation|cursor|pagination|idempotency|client)[_ -]?token$")
_PLACEHOLDER = re.compile(r"(?i)true|false|string|required|\*+|[<$%{].*[>}%]|\$[A-Z_]+")

_DOMAIN = r"(?:[^\W_][\w-]{0,62}\.){1,8}(?:xn--[a-z0-9-]{2,59}|[A-Za-z]{2,24}|[^\W\d_]{2,24})"
_AT_SIGNS = {at: re.compile(re.escape(at) + _DOMAIN) for at in ("@", "%40", "&#64;", "&#x40;", "\\u0040")}
_MAILBOX_BACKWARDS = re.compile(r"[\w+-](?:[\w%+-]++|['.](?=\w))*+")
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css", ".json")

_IBAN = linear(r"\b[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]{4}){2}[ -]?[A-Za-z0-9]{3}")

_DIGITS = re.compile(r"[0-9](?:[ ()./-]{0,2}+[0-9]){8,}+")
_NOT_DIGIT = re.compile(r"\D")
_ALONE, _ENDS = r"(?<![A-Za-z0-9])(?<![0-9][.-])", r"(?![A-Za-z0-9]|[.:-][0-9])"
_CARD = re.compile(
    r"(?<![A-Za-z0-9])(?<![0-9]\.)(?=[2-6])"
    r"(?:\d{13,19}|\d{4}([ .-])(?:\d{4}\1\d{4}\1(?:\d{4}(\1\d{3}\b)?|\d{1,3})|\d{6}\1\d{4,5}))(?![A-Za-z0-9])"
)
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}(?:\d\d)?|(?:35|5[06-8]|6\d)\d{14,17}"
)
_SSN = re.compile(rf"{_ALONE}(?<![A-Za-z]-)\d{{3}}([ -])\d\d\1\d{{4}}{_ENDS}")
_NATIONAL = re.compile(
    rf"{_ALONE}(?:(?:1[ .-]?)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{{3}}[ .-]\d{{4}}"
    rf"|(?!\d\d[./-]\d\d[./-]\d{{4}})"
    rf"(?P<trunk>(?:\(0\d{{1,4}}\) ?|0\d{{1,4}}[ ./-])\d{{1,8}}(?:[ .-]\d{{2,8}}){{0,4}}))"
    rf"(?:(?=x\d)|{_ENDS})"
)
_INTERNATIONAL = re.compile(r"\+(?<![A-Za-z0-9]\+) ?\(?[1-9](?:[ ()./-]{0,3}+[0-9]){6,18}")
_DECIMAL = re.compile(r"\+\d+\.\d{1,8}")
_GROUP = re.compile(r"\d+")
_AFTER_LABEL = r"""(?:[_ -]?(?:number|num|no|nr))?s?["'*]{0,2}(?: is|[.:=>#]{1,2})?[\s"'*\[]{0,20}"""
_LABELLED = {
    "phones": linear(
        rf"(?i)(?:phone|mobile|\bcell|\btel|telefon|fax|msisdn|whatsapp){_AFTER_LABEL}"
        r"\(?\d(?:[ ().-]{0,2}\d){6,14}\b"
    ),
    "ssns": linear(rf"(?i)(?:ssn|social[_ -]?security){_AFTER_LABEL}\d{{3}}[ .-]?\d\d[ .-]?\d{{4}}\b"),
}
_FIRST_DIGIT = re.compile(r"\(?\d")

_SEARCHES = "|".join(
    f"(?:{it.pattern.decode()})" for it in (_TOKEN, _CREDENTIAL, _SECRET_NAME, _IBAN, *_LABELLED.values())
)
_ANY_SEARCH = linear(_SEARCHES)
_NEED_NO_SEARCH = frozenset({"emails", "phones"})
CLUE = rf"{_SEARCHES}|@|%40|&#|\d(?:[ ()./-]{{0,3}}\d){{6}}"
"""For RE2: a text in which it finds nothing holds no value of any kind, unless in look-alikes or escapes."""


def find(passage: Passage, kinds: Set[str]) -> list[tuple[str, Place]]:
    # Starting a search costs more than reading a short text, so one stands in for six.
    view, worth_searching = passage.view, _ANY_SEARCH.search(passage.ascii)
    sought = kinds if worth_searching else kinds & _NEED_NO_SEARCH
    found = [(kind, place) for kind, finder in _FINDERS.items() if kind in sought for place in finder(passage)]
    if not kinds.isdisjoint(_IN_DIGITS) and (runs := [run.span() for run in _DIGITS.finditer(view)]):
        dialled = {(place.start + 1, place.end) for kind, place in found if kind == "phones"}
        runs = [run for run in runs if run not in dialled]
        for kind, (shape, check) in _IN_DIGITS.items():
            for start, end in runs if kind in kinds else ():
                if first := shape.search(view, start - 1, end + 2):
                    found += [(kind, passage.number(*it)) for it in check(view, first.start(), end + 2)]
    for kind, search in _LABELLED.items() if worth_searching else ():
        for labelled in search.finditer(passage.ascii) if kind in kinds else ():
            if number := _FIRST_DIGIT.search(view, *labelled.span()):
                found.append((kind, passage.number(number.start(), labelled.end())))
    return found


def _secrets(passage: Passage) -> Iterator[Place]:
    view, reached = passage.view, 0
    for token in _TOKEN.finditer(passage.ascii):
        yield Place(*token.span())
    for credential in _CREDENTIAL.finditer(passage.ascii):
        start, end = credential.span()
        if view[start] == ":":
            yield Place(view.index(":", start + 1) + 1, end - 1)
        elif not _WORDS.fullmatch(word := view[start:end].rpartition(" ")[2]):
            yield Place(end - len(word), end)
    for label in _SECRET_NAME.finditer(passage.ascii):
        start = label.start()
        if start < reached or not (name := _NAME.match(view, start, label.end())):
            continue
        if _NOT_A_SECRET.search(view, max(start - 14, 0), name.end()):
            continue
        if value := passage.value_of(start, name.end(), one_word=True):
            line = view.rfind("\n", max(start - 80, 0), start) + 1
            if _PASSWORD_LABEL.fullmatch(view, line, value.start) and (words := _WORDS_OF_LINE.match(view, value.end)):
                value = Place(value.start, words.end())
            reached = value.end
            if value.end - value.start >= 4 and not _PLACEHOLDER.fullmatch(view, value.start, value.end):
                yield value


def _emails(passage: Passage) -> Iterator[Place]:
    view = passage.view
    for sign, domain in _AT_SIGNS.items():
        for found in domain.finditer(view) if sign[0] in view else ():
            at = found.start()
            mailbox = _MAILBOX_BACKWARDS.match(view[max(at - 64, 0) : at][::-1])
            if mailbox and not found[0].endswith(_FILE_ENDINGS):
                yield Place(at - mailbox.end(), found.end())


def _ibans(passage: Passage) -> Iterator[Place]:
    for start in (found.start() for found in _IBAN.finditer(passage.ascii)):
        shape = _iban_shape(passage.view[start : start + 2].upper())
        if shape and (found := shape.match(passage.view, start)):
            number = found[0].replace(" ", "").replace("-", "").upper()
            if mod_97_10.is_valid(number[4:] + number[:4]):
                yield Place(*found.span())


@cache
def _iban_shape(country: str) -> re.Pattern[str] | None:
    """Each country's have one length, which tells the last group from the next word."""
    layout = numdb.get("iban").info(country)[0][1].get("bban")
    length = sum(map(int, _GROUP.findall(layout or "")))
    return re.compile(rf"....(?:[ -]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])") if length else None


def _international_phones(passage: Passage) -> Iterator[Place]:
    for found in _INTERNATIONAL.finditer(passage.view):
        if not _DECIMAL.fullmatch(found[0]) and (length := _dialled_length(found[0])):
            yield Place(found.start(), found.start() + length)


def _dialled_length(text: str) -> int:
    """How much of the text is a number that its country could have. What follows it may be digits too."""
    while text:
        digits = _NOT_DIGIT.sub("", text.replace("(0)", "")).lstrip("0")
        if len(digits) < 7:
            break
        if _is_possible(digits[:3], len(digits)):
            return len(text)
        text = text.rstrip("0123456789").rstrip(" ()./-")
    return 0


@cache
def _is_possible(start: str, length: int) -> bool:
    """A country's code has up to three digits, and only the length of what follows it counts."""
    size = next((it for it in (1, 2, 3) if int(start[:it]) in phonenumbers.COUNTRY_CODE_TO_REGION_CODE), 3)
    number = phonenumbers.PhoneNumber(int(start[:size]), 10 ** (length - size - 1))
    return bool(phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE)


def _national_phones(view: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """With no country to ask, the way that it is written decides: North America's, or in groups after a 0."""
    for found in _NATIONAL.finditer(view, start, end):
        if found[0].startswith("00"):
            if length := _dialled_length(found[0]):
                yield found.start(), found.start() + length
        elif not found["trunk"] or 9 + ("-" in found[0]) <= len(_NOT_DIGIT.sub("", found[0])) <= 12:  # Not ZIP+4.
            yield found.span()


def _cards(view: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while found := _CARD.search(view, start, end):
        start = found.start() + 4
        # Three more digits are the end of a long number, or a security code.
        for stop in (found.end(), found.start(2)) if found[2] else (found.end(),):
            number = _NOT_DIGIT.sub("", view[found.start() : stop])
            if _ISSUED.fullmatch(number) and luhn.is_valid(number):
                yield found.start(), stop
                start = stop
                break


def _ssns(view: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return (found.span() for found in _SSN.finditer(view, start, end) if ssn.is_valid(found[0].replace(" ", "-")))


_FINDERS: dict[str, Callable[[Passage], Iterator[Place]]] = {
    "secrets": _secrets,
    "emails": _emails,
    "ibans": _ibans,
    "phones": _international_phones,
}
_IN_DIGITS = {"cards": (_CARD, _cards), "ssns": (_SSN, _ssns), "phones": (_NATIONAL, _national_phones)}
