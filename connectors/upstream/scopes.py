"""OAuth scopes, as servers name them."""

import re
from collections.abc import Iterable

MAX_SCOPES = 200

_SCOPE = re.compile(r"[!#-\[\]-~]{1,300}")
_PARAMETER = re.compile(r'([\w-]{1,40})\s{0,4}=\s{0,4}(?:"([^"]*)"|([^\s,]*))')


def is_scope(text: str) -> bool:
    return _SCOPE.fullmatch(text) is not None


def clean_scopes(scopes: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(is_scope, scopes)))[:MAX_SCOPES]


def granted_scopes(scopes: Iterable[str]) -> tuple[str, ...]:
    """GitHub and Slack put commas between them."""
    return clean_scopes(",".join(scopes).split(","))


def scopes_wanted(www_authenticate: str) -> tuple[str, ...]:
    """What an `insufficient_scope` challenge asks for. Empty for any other."""
    params = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(www_authenticate)}
    return clean_scopes(params.get("scope", "").split()) if params.get("error") == "insufficient_scope" else ()
