"""Reads settings from the environment. A bad value is refused in one line that names it and never repeats it."""

import ipaddress
import os
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

SQLITE = "django.db.backends.sqlite3"
POSTGRESQL = "django.db.backends.postgresql"

_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


class Env(environ.Env):  # type: ignore[misc]
    """Spaces around a value do not count, an empty one is unset, and a leading `$` is only a character."""

    def get_value(self, var: str, cast: Any = None, default: Any = None, parse_default: bool = False, **_: Any) -> Any:
        text = os.environ.get(var, "").strip()
        if not text:
            return self.parse_value(default, cast) if parse_default else default
        if cast is bool:
            if text.lower() not in _YES + _NO:
                raise ImproperlyConfigured(f"{var} must be 1 or 0.")
            return text.lower() in _YES
        if cast is list:
            return text.replace(",", " ").split()
        return _positive(var, text, cast) if cast in (int, float) else self.parse_value(text, cast)


env = Env()


def _positive(name: str, text: str, kind: Any) -> Any:
    try:
        if 0 < kind(text) < float("inf"):
            return kind(text)
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{name} must be a {'whole ' if kind is int else ''}number above zero.")


def data_folder() -> Path:
    folder = Path(env.str("PATCHBAY_DATA_DIR", "~/.local/share/patchbay")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be written to: {error.strerror}. Set PATCHBAY_DATA_DIR to another."
        ) from None
    return folder


def public_url() -> str:
    refusal = ImproperlyConfigured("PATCHBAY_PUBLIC_URL must look like https://patchbay.example.com, with no path.")
    try:
        url = urlsplit(env.str("PATCHBAY_PUBLIC_URL", "http://127.0.0.1:8000").rstrip("/").lower())
        port = url.port
    except ValueError:
        raise refusal from None
    usual_port = {"http": 80, "https": 443}.get(url.scheme)
    if not usual_port or not url.hostname or url.path or url.query or url.fragment or url.username:
        raise refusal
    # Browsers leave the usual port out of Origin.
    return f"{url.scheme}://{url.netloc.removesuffix(f':{port}') if port == usual_port else url.netloc}"


def database(folder: Path) -> dict[str, Any]:
    found = _parse_database_url() or {"ENGINE": SQLITE, "NAME": str(folder / "patchbay.sqlite3")}
    if found["ENGINE"] == SQLITE:
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=FAST"
        options: dict[str, Any] = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
        return {**found, "ENGINE": "config.sqlite", "OPTIONS": options}
    # Left to retry for minutes, the pool backs off so far that it stays down long after the database is back.
    pool = {"min_size": 1, "max_size": env.int("PATCHBAY_DATABASE_POOL", 20), "timeout": 10, "reconnect_timeout": 3}
    options = {"pool": pool, "connect_timeout": 5, **found.get("OPTIONS", {})}
    return {**found, "ENGINE": "config.postgresql", "OPTIONS": options}


def _parse_database_url() -> dict[str, Any] | None:
    url = env.str("DATABASE_URL", "")
    if not url:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            found: dict[str, Any] = env.db_url_config(url)
    except (ValueError, ImproperlyConfigured):
        found = {}
    if found.get("ENGINE") not in (SQLITE, POSTGRESQL) or found.get("NAME") in ("", ":memory:"):
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://USER:PASSWORD@HOST:PORT/NAME or sqlite:////path/to/file."
        )
    return found


def redis_url() -> str:
    url: str = env.str("REDIS_URL", "")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
        usable = usable and (parts.path.strip("/") or "0").isdecimal()
    except ValueError:
        usable = False
    if url and not usable:
        raise ImproperlyConfigured("REDIS_URL must look like redis://HOST:PORT/0, or rediss:// for TLS.")
    return url


def mail() -> dict[str, Any]:
    development = env.bool("PATCHBAY_DEV", False)
    try:
        url = env.str("EMAIL_URL", "consolemail://")
        # Printed mail ends up in a log, and its links would let whoever reads that take any account.
        withheld = url.lower().startswith("consolemail:") and not development
        return dict(env.email_url_config("dummymail://" if withheld else url))
    except (ValueError, ImproperlyConfigured):
        raise ImproperlyConfigured("EMAIL_URL must look like smtp+tls://USER:PASSWORD@HOST:587.") from None


def networks(name: str) -> list[str]:
    try:
        return [str(ipaddress.ip_network(entry, strict=False)) for entry in env.list(name, default=[])]
    except ValueError:
        raise ImproperlyConfigured(f"{name} must list IP addresses or ranges, such as 10.0.0.0/24.") from None


def log_level() -> str:
    level: str = env.str("PATCHBAY_LOG_LEVEL", "WARNING").upper()
    if level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise ImproperlyConfigured("PATCHBAY_LOG_LEVEL must be debug, info, warning or error.")
    return level


def log_format() -> str:
    name: str = env.str("PATCHBAY_LOG_FORMAT", "text").lower()
    if name not in ("text", "json"):
        raise ImproperlyConfigured("PATCHBAY_LOG_FORMAT must be text or json.")
    return name


def metrics_token() -> str:
    token: str = env.str("PATCHBAY_METRICS_TOKEN", "")
    if token and not (len(token) >= 16 and token.isascii() and token.isprintable()):
        raise ImproperlyConfigured("PATCHBAY_METRICS_TOKEN must be at least 16 ASCII characters, on one line.")
    return token


def traces_url() -> str:
    url: str = env.str("PATCHBAY_TRACES_URL", "")
    if not url:
        return ""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ImproperlyConfigured("PATCHBAY_TRACES_URL must look like http://HOST:4318/v1/traces.")
    if not (find_spec("opentelemetry.sdk") and find_spec("opentelemetry.exporter")):
        raise ImproperlyConfigured("PATCHBAY_TRACES_URL needs the traces extra. Install patchbay[traces].")
    return url if parts.path.strip("/") else parts._replace(path="/v1/traces").geturl()
