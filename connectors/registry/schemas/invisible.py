"""Characters that a model reads and a person cannot see."""

import re
from typing import Any

from connectors.registry.schemas.tree import levels

# Unicode's default-ignorable code points, then controls other than tabs and line ends, then blank symbols.
_INVISIBLE = (
    r"\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    r"\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufff9-\ufffb\U00013430-\U0001343f"
    r"\u2800\ufffc\U00016fe4\U0001d159"
)
_EMOJI = r"[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u27ff\u2934\u2935\u2b05-\u2b55\u3030-\u3299\U0001f000-\U0001faff]"
# Arabic and its neighbours, the scripts of India, Myanmar, Khmer and Mongolian.
_JOINING = r"[\u0620-\u0dff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af]"
# Each is allowed once after a character that it changes, so that a run of them cannot spell anything.
_NEEDED = (
    rf"(?<={_JOINING})[\u200c\u200d]",
    r"(?<=[\u1820-\u18af])[\u180b-\u180f]",
    rf"(?<={_EMOJI})[\ufe0e\ufe0f]?\u200d(?={_EMOJI})",
    rf"(?<={_EMOJI})[\ufe0e\ufe0f]",
    r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
    *(
        r"(?<=\U0001f3f4)" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{flag}\x7f")
        for flag in ("gbeng", "gbsct", "gbwls")
    ),
)
_ANY = re.compile(f"[{_INVISIBLE}]")
_SORTED = re.compile(f"(?=[{_INVISIBLE}])(?:({'|'.join(_NEEDED)})|.)")


def is_invisible(character: str) -> bool:
    return bool(_ANY.match(character))


def visible(text: str) -> str:
    """Without them, but for the joiners and selectors that a script or an emoji needs."""
    return _SORTED.sub(r"\1", text) if _ANY.search(text) else text


def hides_text(value: Any) -> bool:
    """Anywhere in a JSON value, keys too."""
    return any(isinstance(part, str) and visible(part) != part for level in levels(value) for part in level)
