"""Reads a pasted list of people: from a mail program, a spreadsheet or typed by hand."""

import re
from dataclasses import dataclass

from audit.text import printable
from people import validators
from people.errors import Invalid

LONGEST_LIST = 200_000
MOST_ADDRESSES = 500

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u2060"))
_SEPARATORS = ",;\t|\uff0c\uff1b\u3001"
_WRAPPING = "'\u2018\u2019\u201c\u201d.:"
_WORD = re.compile(rf"[^\s<>()\[\]\"{_SEPARATORS}]+")
_LACKS_ITS_AT = re.compile(r"\S{1,250}\.[A-Za-z]{2,20}")
# A name counts only before an address in angle brackets: other words may be a header, a job title or a date.
_ENTRY = re.compile(
    rf'(?:"(?P<quoted>(?:[^"\\]|\\.){{0,200}})"[^\S\t]{{0,9}}|(?P<plain>[^<>"@{_SEPARATORS}]{{0,200}}))'
    rf"<(?P<bracketed>[^<>]{{0,400}})>|(?P<word>{_WORD.pattern})"
)


@dataclass(frozen=True, slots=True)
class Addressee:
    email: str
    name: str = ""


def read_addresses(pasted: str, field: str = "emails") -> list[Addressee]:
    """Each address once, in order. A mistyped one refuses the whole list, so that nobody is silently left out."""
    if len(pasted) > LONGEST_LIST:
        raise Invalid.field(field, f"The list can have at most {LONGEST_LIST:,} characters.")
    found: dict[str, Addressee] = {}
    for number, row in enumerate(pasted.translate(_INVISIBLE).splitlines(), start=1):
        try:
            for addressee in _read_row(row, field):
                found.setdefault(addressee.email, addressee)
        except Invalid as problem:
            raise Invalid.field(field, f"Line {number}: {problem.message}") from None
    if not found:
        raise Invalid.field(field, "There is no email address here. Give one like name@example.com.")
    if len(found) > MOST_ADDRESSES:
        raise Invalid.field(field, f"Invite at most {MOST_ADDRESSES} people at a time.")
    return list(found.values())


def _read_row(row: str, field: str) -> list[Addressee]:
    found = []
    for entry in _ENTRY.finditer(row):
        if entry["bracketed"] is not None:
            name = re.sub(r"\\(.)", r"\1", entry["quoted"] or "") or (entry["plain"] or "").rpartition(":")[2]
            name = printable(" ".join(name.split()).strip("'\u201c\u201d"), 120)
            found.append(Addressee(_address(entry["bracketed"], field), "" if "@" in name else name))
        elif "@" in entry["word"]:
            found.append(Addressee(_address(entry["word"], field)))
    if not found and _LACKS_ITS_AT.fullmatch(row.strip(f" {_SEPARATORS}")):
        validators.email(row, field)
    return found


def _address(text: str, field: str) -> str:
    bare = text.strip().strip(_WRAPPING).rpartition(":")[2]  # Drops "mailto:" and "To:".
    return validators.email(bare.replace("\u2019", "'"), field)
