"""Brings typed values into their stored form, slugs included, or says what is wrong with them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import count

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from audit.text import printable
from people.errors import Invalid
from people.models import Agent, LanguageModel, Team

LONGEST = 80


def make_slug(name: str, *, fallback: str, taken: Callable[[str], bool]) -> str:
    # Django's slugify drops combining marks, which scripts such as Devanagari and Thai need.
    letters = unicodedata.normalize("NFKC", name).lower().replace("'", "").replace("\u2019", "")
    spaced = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in letters)
    base = re.sub(" +", "-", spaced.strip()[:LONGEST].strip()) or fallback
    candidates = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(slug for slug in candidates if not taken(slug))


MOST_ROLES = 50
LONGEST_EMAIL = 254


def line(field: str, text: str, longest: int = 80, *, required: bool = True) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if required and not text:
        raise Invalid.field(field, f"The {field} cannot be empty.")
    if len(text) > longest:
        raise Invalid.field(field, f"The {field} can have at most {longest} characters.")
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in text):
        raise Invalid.field(field, f"The {field} cannot hold control characters.")
    return text


def unused_name(name: str, own: Agent | LanguageModel | Team) -> str:
    name = line("name", name)
    others = type(own).objects.exclude(pk=own.pk)
    # Compared here because SQLite folds the case of ASCII letters only.
    if name.casefold() in (other.name.casefold() for other in others):
        what = "an agent" if isinstance(own, Agent) else f"a {own._meta.verbose_name}"
        raise Invalid.field("name", f"There is already {what} called “{name}”.", code="name_taken")
    return name


def email(text: str, field: str = "email") -> str:
    address = text.strip().lower()
    try:
        validate_email(address)
        valid = len(address) <= LONGEST_EMAIL and address.isprintable() and '"' not in address
    except ValidationError:
        valid = False
    if not valid:
        raise Invalid.field(field, f"“{printable(text.strip(), 80)}” is not an email address.")
    return address


def roles(given: Iterable[str]) -> list[str]:
    distinct: dict[str, str] = {}
    for role in filter(str.strip, given):
        cleaned = line("roles", role)
        distinct.setdefault(cleaned.casefold(), cleaned)
    if len(distinct) > MOST_ROLES:
        raise Invalid.field("roles", f"A person can have at most {MOST_ROLES} roles.")
    return list(distinct.values())


def choice(field: str, value: str, choices: Iterable[str]) -> str:
    if value not in choices:
        raise Invalid.field(field, f"The {field} must be one of: {', '.join(filter(None, choices))}.")
    return str(value)


def within(field: str, number: int | None, least: int, most: int) -> None:
    if number is not None and not least <= number <= most:
        raise Invalid.field(field, f"{field} must be from {least:,} to {most:,}.")


def expiry(moment: datetime | None) -> datetime | None:
    if moment is not None and moment <= timezone.now():
        raise Invalid.field("expires_at", "The expiry has already passed. Choose a later one, or none.")
    return moment
