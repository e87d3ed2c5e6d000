"""Reads a pasted list of people: from a mail program, a spreadsheet or typed by hand."""

import re
from dataclasses import dataclass

from audit.text import printable
from people import validators
from people.errors import Invalid
from people.right_of_way import give_way

LONGEST_LIST = 200_000
MOST_ADDRESSES = 500

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u2060"))
_SEPARATORS = ",;\t|\uff0c\uff1b\u3001"
_WRAPPING = "'\u2018\u2019\u201c\u201d.:"
_WORD = re.compile(rf"[^\s<>()\[\]\"{_SEPARATORS}]+")
_LACKS_ITS_AT = re.compile(r"\S{1,250}\.[A-Za-z]{2,20}")
_NAME_ENDS = _SEPARATORS.replace(",", "")
# A name counts only before an address in angle brackets: other words may be a header, a job title or a date.
_ENTRY = re.compile(
    rf'(?:"(?P<quoted>(?:[^"\\]|\\.){{0,200}})"[^\S\t]{{0,9}}|(?P<plain>[^<>"@{_NAME_ENDS}]{{0,200}}))'
    rf"<(?P<bracketed>[^<>]{{0,400}})>|(?P<word>{_WORD.pattern})"
)
_HEADING = re.compile(r"(?i)\b(e-?mails?|mail|address(es)?)\b")


@dataclass(frozen=True, slots=True)
class Addressee:
    email: str
    name: str = ""


def read_addresses(pasted: str, field: str = "emails") -> list[Addressee]:
    """Each address once, in order. A mistyped or missing one refuses the whole list, so that nobody is left out."""
    if len(pasted) > LONGEST_LIST:
        raise Invalid.field(field, f"The list can have at most {LONGEST_LIST:,} characters.")
    rows = pasted.translate(_INVISIBLE).splitlines()
    addressed = [index for index, row in enumerate(rows) if "@" in row]
    # A spreadsheet's header, and any title above it, name nobody.
    start = next((index + 1 for index in reversed(range(min(addressed, default=0))) if _is_header(rows[index])), 0)
    header = rows[start - 1] if start else ""
    found: dict[str, Addressee] = {}
    for number, row in enumerate(rows[start:] if addressed else [], start=start + 1):
        give_way()
        try:
            for addressee in _read_row(row, field, header=header, alone=len(addressed) == 1):
                found.setdefault(addressee.email, addressee)
        except Invalid as problem:
            raise Invalid.field(field, f"Line {number}: {problem.message}") from None
    if not found:
        raise Invalid.field(field, "There is no email address here. Give one like name@example.com.")
    if len(found) > MOST_ADDRESSES:
        raise Invalid.field(field, f"Invite at most {MOST_ADDRESSES} people at a time.")
    return list(found.values())


def _is_header(row: str) -> bool:
    return any(_HEADING.search(cell.replace("_", " ")) and not _LACKS_ITS_AT.fullmatch(cell) for cell in _cells(row))


def _read_row(row: str, field: str, *, header: str, alone: bool) -> list[Addressee]:
    found = []
    for entry in _ENTRY.finditer(row):
        if entry["bracketed"] is not None:
            name = re.sub(r"\\(.)", r"\1", entry["quoted"] or "") or _plain_name(entry["plain"] or "", header, field)
            name = printable(" ".join(name.split()).strip("'\u201c\u201d"), 120)
            found.append(Addressee(_address(entry["bracketed"], field), "" if "@" in name else name))
        elif "@" in entry["word"]:
            found.append(Addressee(_address(entry["word"], field)))
    if found and (len(_cells(header)) > 1 or "\t" in row):
        return found
    rest = _ENTRY.sub(lambda entry: entry["word"] or "@", row)
    strays = [cell for cell in _cells(rest) if "@" not in cell]
    # With no header, cells beside one bare address are that person's, if the paste otherwise looks like a table.
    if len(found) == 1 and "<" not in row and (not alone or _names(strays, found[0].email)):
        strays = list(filter(_LACKS_ITS_AT.fullmatch, strays))
    if strays:
        raise _no_address(strays[0], field)
    return found


def _cells(row: str) -> list[str]:
    return [cell.strip().strip('"') for cell in re.split(f"[{_SEPARATORS}]", row) if _says_anything(cell)]


def _says_anything(text: str) -> bool:
    return any(map(str.isalnum, text))


def _names(cells: list[str], email: str) -> bool:
    return any(word in email.partition("@")[0] for word in re.findall(r"\w{2,}", " ".join(cells).lower()))


def _plain_name(text: str, header: str, field: str) -> str:
    """A comma may part a surname from a first name. Between two full names it parts two people."""
    parts = [part.strip() for part in text.rpartition(":")[2].split(",") if _says_anything(part)]
    if "," in header:
        return "".join(parts[-1:])
    if parts[2:] or (parts[1:] and (all(" " in part for part in parts) or _LACKS_ITS_AT.fullmatch(parts[0]))):
        raise _no_address(parts[0], field, " If the comma is part of a name, put that name in double quotes.")
    return ", ".join(parts)


def _no_address(text: str, field: str, hint: str = "") -> Invalid:
    return Invalid.field(field, f"“{printable(text, 80)}” has no email address. Give one, or remove it.{hint}")


def _address(text: str, field: str) -> str:
    bare = text.strip().strip(_WRAPPING).rpartition(":")[2]  # Drops "mailto:" and "To:".
    return validators.email(bare.replace("\u2019", "'"), field)
