"""What every page must pass in a real browser."""

import os
import re
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.needs import ROOT

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}
AXE = ROOT / "tests" / "node" / "node_modules" / "axe-core" / "axe.min.js"
CHECKS = Path(__file__).with_name("checks.js")

_checked = set()


def watch(context, origins):
    """A list that gathers console errors, uncaught exceptions, CSP violations and requests beyond `origins`."""
    faults = []

    def on_console(message):
        address = message.location["url"]
        # Chromium logs every 4xx answer, though a refusal or a form with errors is a page like any other.
        refusal = "responded with a status of 4" in message.text and "/static/" not in address
        if message.type == "error" and not refusal:
            faults.append(f"{message.text} ({address})")

    def on_request(request):
        if request.url.startswith("http") and not any(request.url.startswith(f"{it}/") for it in origins):
            faults.append(f"Request to an origin that is not in page.origins: {request.url}")

    context.on("console", on_console)
    context.on("weberror", lambda error: faults.append(f"Uncaught: {error.error}"))
    context.on("request", on_request)
    context.add_init_script(
        "addEventListener('securitypolicyviolation', e => console.error(`CSP: ${e.violatedDirective} ${e.blockedURI}`))"
    )
    return faults


def second_tab(page, path):
    """Another page of the same person's browser. Its faults go to `page.faults`."""
    tab = page.context.new_page()
    tab.goto(path)
    return tab


def check_page(page, name=None):
    """Checks the page as it stands: axe-core in light and dark, the keyboard, and a phone's width.

    A layout that has passed under this name is not checked again. With SCREENSHOT_DIR set, it also saves a picture
    of each look there.
    """
    if not AXE.exists():
        pytest.skip("axe-core is absent: run `npm ci` in tests/node")
    name = name or re.sub(r"\W+", "-", urlsplit(page.url).path).strip("-") or "home"
    page.wait_for_load_state()
    layout = re.sub(r"\d+", "", name), page.evaluate(f"() => {{ {CHECKS.read_text()}; return checks.layout() }}")
    if layout in _checked:
        return
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text()} }}")
    size, faults = page.viewport_size, []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        only_colours = scheme == "dark"  # Nothing else differs between the two.
        faults += [f"{scheme}: {it}" for it in page.evaluate("only => checks.seriousFindings(only)", only_colours)]
        _keep_look(page, f"{name}-{scheme}")
    page.set_viewport_size(PHONE)
    faults += [f"phone: {finding}" for finding in page.evaluate("checks.sidewaysScroll()")]
    _keep_look(page, f"{name}-phone")
    page.set_viewport_size(size)
    faults += [f"keyboard: cannot reach {control}" for control in _out_of_reach(page)]
    assert not faults, f"{page.url}\n" + "\n".join(faults)
    _checked.add(layout)


def screenshot(page, name):
    """Saves a picture of the whole page in SCREENSHOT_DIR, or else among the temporary files, and returns its path."""
    path = Path(os.environ.get("SCREENSHOT_DIR") or tempfile.gettempdir()) / f"{name}.png"
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=path, full_page=True, caret="initial")
    return path


def _keep_look(page, name):
    if os.environ.get("SCREENSHOT_DIR"):
        screenshot(page, name)


def _out_of_reach(page):
    controls = page.evaluate("checks.startTabbing()")
    # Some controls, such as a date, take several presses.
    for _ in range(4):
        page.keyboard.press("+".join(["Tab"] * (controls + 2)))
        if not page.evaluate("checks.unreached.size"):
            break
    return page.evaluate("checks.stopTabbing()")
