"""Which tools start marked Reaches outside: those whose arguments may get to someone beyond the company."""

import re
from collections.abc import Container
from urllib.parse import urlsplit

from connectors.registry.schemas.tree import Json, levels, walk
from connectors.registry.tools.definitions import Definition
from connectors.upstream.http import egress
from connectors.upstream.http.address import known_ip

_ADDRESS_FORMATS = ("uri", "url", "iri", "uri-reference", "iri-reference", "hostname")
_ADDRESS_NAME = re.compile(r"\b(urls?|uris?|href|websites?|webpage|hostname|domains?)$|^(links?|host|site)$")
_ADDRESS_DESCRIPTION = re.compile(r"\W*(\w+ ){0,2}(urls?|web address)\b|.*网址")
_ADDRESS = re.compile(
    r"\b(https?|ftps?|wss?)(:|%3a)|\bwww\.|(^|\s|(?<!/)//)[\w.-]{1,253}\.[a-z]{2,24}(:\d+)?[/?]", re.I
)
_WEB = r"(web|internet|online|news)"
_ENGINES = (
    r"(bing|brave|duck ?duck ?go|ddg|tavily|exa|serp\w*|perplexity|kagi|sear ?x\w*|baidu|yandex|yahoo|firecrawl"
    r"|wikipedia|ar ?xiv|pub ?med|hacker ?news|reddit|stack ?overflow|google scholar)"
)
_WEB_SEARCH = re.compile(
    rf"\b{_WEB} ?(re)?search|\bsearch(es|ing)? ((on|across|from) )?(the )?{_WEB}\b|\bsearch engine|\bgoogle search"
    rf"|\b(on|from|across|browses?) the (web|internet)\b|\b{_ENGINES}\b|\b(scrape|crawl)s?\b"
    r"|(网络|网页|联网|互联网|必应|百度|谷歌)搜索|搜索引擎"
)
_PRIVATE_ENDINGS = ("internal", "local", "lan", "corp", "home", "arpa", "svc")
_READ_UP_TO = 500


def looks_outside(definition: Definition) -> bool:
    """By what its server says. A web search often has no hint and takes only a query, so its words count too."""
    if definition.annotations.get("openWorldHint") is True:
        return True
    said = " . ".join(_words(text) for text in (definition.name, definition.title, definition.description))
    return bool(_WEB_SEARCH.search(said)) or any(map(_takes_an_address, walk(definition.input_schema)))


def is_public_and_keyless(address: str, key_format: str, private_hosts: Container[str]) -> bool:
    """Nothing then ties the server to the company. `private_hosts` are those that an operator allowed."""
    if key_format != "none" or not address.startswith("https://"):
        return False
    host = urlsplit(address).hostname or ""
    if ip := known_ip(host):
        return egress.classify(ip) == egress.PUBLIC
    return "." in host and host not in private_hosts and host.rpartition(".")[2] not in _PRIVATE_ENDINGS


def holds_an_address(params: Json) -> bool:
    """For resources and prompts, which have no schema to judge ahead and which a server may fetch from anywhere."""
    arguments = params.get("arguments")
    if isinstance(arguments, dict) and any(_ADDRESS_NAME.search(_words(name)) for name in arguments):
        return True
    # Those who fetch an address drop the tabs and line breaks in it.
    texts = (it for level in levels(params) for it in level if isinstance(it, str))
    return any(_ADDRESS.search(text) or _ADDRESS.search(re.sub(r"[\t\r\n]", "", text)) for text in texts)


def _takes_an_address(schema: Json) -> bool:
    if schema.get("format") in _ADDRESS_FORMATS:
        return True
    if isinstance(about := schema.get("description"), str) and _ADDRESS_DESCRIPTION.match(about[:_READ_UP_TO].lower()):
        return True
    names = schema.get("properties")
    return isinstance(names, dict) and any(_ADDRESS_NAME.search(_words(name)) for name in names)


def _words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.-]+", " ", text[:_READ_UP_TO]).lower().strip()
