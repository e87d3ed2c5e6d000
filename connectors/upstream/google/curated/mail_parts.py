"""Gmail's tree of MIME parts as text."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email import policy
from html.parser import HTMLParser

from connectors.upstream.google.curated.results import compact
from connectors.upstream.http.headers import charset_of
from connectors.upstream.source import Json

# Mail programs label these wider character sets with the narrower one's name.
_WIDER = {"iso-8859-1": "cp1252", "us-ascii": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
_WIDER["ks_c_5601-1987"] = "cp949"
_BREAKS = {"br", "p", "div", "tr", "li", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_ENDLESS_NUMBER = re.compile(r"&#[0-9]{100,};?")
_UNSEEN = {"script", "style", "title"}


def header(part: Json, name: str) -> str:
    values = [it.get("value", "") for it in part.get("headers", []) if it.get("name", "").lower() == name.lower()]
    return " ".join(str(policy.default.header_factory("X", " ".join(", ".join(values).split()))).split())


def summary(message: Json) -> Json:
    top = message.get("payload", {})
    received = datetime.fromtimestamp(int(message.get("internalDate", 0)) // 1000, UTC)
    headers = {name: header(top, name) for name in ("from", "to", "cc", "subject")}
    return compact(
        id=message["id"],
        threadId=message.get("threadId"),
        date=received.isoformat(),
        **headers,
        replyTo=header(top, "reply-to"),
        labels=message.get("labelIds"),
    )


def heading(message: Json) -> str:
    lines = [f"{name}: {value}" for name, value in summary(message).items() if name not in ("threadId", "labels")]
    return "\n".join(lines + [f"attachment: {it['name']} (partId {it['partId']})" for it in attachments(message)])


def snippet(message: Json) -> str:
    return html.unescape(message.get("snippet", ""))


def parts(part: Json) -> Iterator[Json]:
    yield part
    for child in part.get("parts", []):
        yield from parts(child)


def attachments(message: Json) -> list[Json]:
    return [
        {"partId": it.get("partId", ""), "name": it["filename"], "mimeType": it["mimeType"], "size": _size(it)}
        for it in parts(message["payload"])
        if it.get("filename")
    ]


def body_parts(part: Json) -> list[Json]:
    """Of alternatives, the plain one if it says anything; of any other container, every part."""
    media_type = part.get("mimeType", "").lower()
    if part.get("filename") and not part.get("parts"):
        return []
    if media_type in ("text/plain", "text/html"):
        return [part] if _size(part) else []
    children = [found for child in part.get("parts", []) if (found := body_parts(child))]
    if media_type == "multipart/alternative" and children:
        plain = (found for found in children if found[0]["mimeType"].lower() == "text/plain" and _size(found[0]) > 2)
        return next(plain, children[-1])
    return [leaf for found in children for leaf in found]


def decoded(data: bytes, part: Json) -> str:
    """Gmail often turns text into UTF-8 and leaves the old charset in the header, so UTF-8 is tried first."""
    charset = charset_of(header(part, "content-type"))
    seven_bit = charset.startswith("iso-2022") and b"\x1b" in data
    for name in (charset,) if seven_bit else ("utf-8-sig", _WIDER.get(charset, charset)):
        with suppress(ValueError, LookupError):
            return data.decode(name)
    return data.decode(errors="replace")


def readable(data: bytes, part: Json) -> str:
    text = decoded(data, part).replace("\r\n", "\n")
    if part["mimeType"].lower() == "text/html":
        page = _HtmlText()
        # The parser gives up on marked sections that it does not know, and on a character's number if it is endless.
        page.feed(_ENDLESS_NUMBER.sub("", text).replace("<![", "<! ["))
        page.close()
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(it.split()) for it in "".join(page.pieces).split("\n")))
    return text.strip()


def _size(part: Json) -> int:
    return int(part.get("body", {}).get("size", 0))


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden = False
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden = tag in _UNSEEN
        self.pieces.append("\n" if tag in _BREAKS else " " if tag in ("td", "th") else "")
        if tag == "a":
            self._link = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if tag == "a" and self._link.startswith("http") and self._link not in self.pieces[-1]:
            self.pieces.append(f" ({self._link})")
        elif tag in _BREAKS - {"br", "li", "tr"}:
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.pieces.append(data.replace("\n", " "))
