"""What the tools share: short results, pages, files, and ids taken from links."""

import re
from base64 import b64encode
from typing import Any
from urllib.parse import quote

from connectors.upstream.google.session import GoogleSession
from connectors.upstream.mask import redacting
from connectors.upstream.source import Json

PAGE_CHARACTERS = 20_000
_EMPTY_PAGES = 5
_ID_IN_LINK = re.compile(r"https?://\S*?(?:/d/|/folders/|[?&]id=)([\w-]+)")


def compact(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {}) and value is not False}


async def page_of(google: GoogleSession, text: str, arguments: Json) -> Json:
    """Masked and redacted before it is cut, so that no token or value lies across two pages."""
    text, start = google.mask.text(text), int(arguments.get("offset", 0))
    if redaction := redacting.get():
        text = await redaction.long(text)
    end = start + PAGE_CHARACTERS
    return {"text": text[start:end], **({"nextOffset": end, "length": len(text)} if end < len(text) else {})}


async def first_page(google: GoogleSession, url: str, key: str, arguments: Json, **query: Any) -> Json:
    """Google may send empty pages before the end. A few are skipped; after those, the caller gets the token."""
    token = arguments.get("pageToken")
    for _ in range(_EMPTY_PAGES):
        page = await google.get(url, pageToken=token, **query)
        token = page.get("nextPageToken")
        if page.get(key) or not token:
            break
    return {key: [], **page}


def more(page: Json) -> Json:
    return compact(nextPageToken=page.get("nextPageToken"), incompleteSearch=page.get("incompleteSearch"))


def attach(google: GoogleSession, name: str, media_type: str, data: bytes) -> Json:
    media_type = media_type.partition(";")[0] or "application/octet-stream"
    uri = f"google://{quote(google.account.alias, safe='')}/{quote(google.mask.text(name), safe='', errors='replace')}"
    data = google.mask.text(data.decode("latin-1")).encode("latin-1")  # Masking the base64 would break it.
    resource = {"uri": uri, "mimeType": media_type, "blob": b64encode(data).decode()}
    google.blocks.append({"type": "resource", "resource": resource})
    return {"name": name, "mimeType": media_type, "size": len(data), "attached": uri}


def is_text(media_type: str) -> bool:
    return media_type.startswith("text/") or bool(re.search(r"[/+](json|xml|x-yaml|yaml|rfc822)$", media_type))


def file_id(given: str) -> str:
    """People paste a file's link where its id is wanted."""
    match = _ID_IN_LINK.match(given.strip())
    return match[1] if match else given.strip()
