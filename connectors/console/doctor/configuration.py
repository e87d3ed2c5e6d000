"""Settings and files."""

import os
import shlex
import ssl
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.core import mail

from connectors.broker.search import semantic
from connectors.console.doctor.findings import Finding, fault, ok, warning

MAIL_SECONDS = 5


def check() -> Iterator[Finding]:
    yield from _address()
    yield _mail()
    if settings.EGRESS_PROXY:
        yield _proxy()
    if settings.EGRESS_CA_BUNDLE:
        yield _ca_bundle()
    yield _search()
    yield _private("Data folder", settings.DATA_DIR, "700")
    if not os.environ.get("PATCHBAY_MASTER_KEY", "").strip():
        key_file = os.environ.get("PATCHBAY_MASTER_KEY_FILE", "").strip() or settings.DATA_DIR / "master.key"
        yield _private("Master key file", Path(key_file), "600")


def _address() -> Iterator[Finding]:
    url, fix = urlsplit(settings.PUBLIC_URL), "Set PATCHBAY_PUBLIC_URL to the https address that people use."
    local = url.hostname in ("localhost", "127.0.0.1", "::1")
    if local:
        yield warning("Public address", f"Links to {settings.PUBLIC_URL} work on this machine only.", fix)
    elif url.scheme != "https":
        yield fault("Public address", f"Passwords and keys travel to {settings.PUBLIC_URL} in the clear.", fix)
    else:
        yield ok("Public address", settings.PUBLIC_URL)
        if not settings.TRUSTED_PROXIES:
            message = "None is named, so everybody shares the proxy's address and its sign-in throttle."
            yield warning("Trusted proxies", message, "Set PATCHBAY_TRUSTED_PROXIES to your proxy's address.")
    if settings.DEVELOPMENT:
        report = warning if local else fault
        yield report("Development mode", "On: connectors can reach this machine's own ports.", "Unset PATCHBAY_DEV.")
    else:
        yield ok("Development mode", "Off.")


def _mail() -> Finding:
    if ".smtp." not in settings.EMAIL_BACKEND:
        return warning("Mail", "Nothing is delivered.", "Set EMAIL_URL to smtp+tls://USER:PASSWORD@HOST:587.")
    try:
        with mail.get_connection(timeout=MAIL_SECONDS):
            return ok("Mail", "The server accepts a connection. No message was sent.")
    except (OSError, ValueError) as error:
        # Only its kind: a server's answer to a failed sign-in may quote the password.
        message = f"The server cannot be used ({type(error).__name__})."
        return fault("Mail", message, "Check the host, port, user and password in EMAIL_URL.")


def _proxy() -> Finding:
    try:
        url = urlsplit(settings.EGRESS_PROXY)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if usable:
        return ok("Egress proxy", "Its address is well formed. The connectors' probes go through it.")
    return fault("Egress proxy", "Its address cannot be read.", "Set PATCHBAY_EGRESS_PROXY to http://HOST:PORT.")


def _ca_bundle() -> Finding:
    try:
        ssl.create_default_context(cafile=settings.EGRESS_CA_BUNDLE)
    except OSError:
        fix = "Set PATCHBAY_EGRESS_CA_BUNDLE to a readable file of PEM certificates."
        return fault("CA bundle", "No certificate can be read from it.", fix)
    return ok("CA bundle", "It holds certificates.")


def _search() -> Finding:
    if not settings.SEARCH_MODEL:
        return ok("Tool search", "By words. PATCHBAY_SEARCH_MODEL would add meaning.")
    try:
        semantic.load(settings.SEARCH_MODEL)
    except semantic.NoModelError as error:
        return fault("Tool search", str(error), error.fix)
    return ok("Tool search", f"By words and by meaning, with {settings.SEARCH_MODEL}.")


def _private(subject: str, path: Path, wanted: str) -> Finding:
    mode, fix = path.stat().st_mode, f"Run: chmod {wanted} {shlex.quote(str(path))}"
    if mode & 0o007:
        return fault(subject, f"{path} is open to every user of this machine.", fix)
    if mode & 0o070:
        return warning(subject, f"{path} is open to its group.", fix)
    return ok(subject, f"{path} is private.")
