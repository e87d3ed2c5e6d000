"""How names are compared, and patterns compiled."""

import unicodedata
from typing import Any

import re2  # type: ignore[import-untyped]


def letters_of(name: str) -> str:
    """What `Date of birth`, `date_of_birth` and `dateOfBirth` share."""
    return "".join(it for it in unicodedata.normalize("NFC", name).lower() if unicodedata.category(it)[0] in "LMN")


def linear(pattern: str) -> Any:
    """A pattern for RE2, whose search takes time in proportion to the text. It takes text or ASCII bytes."""
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None
