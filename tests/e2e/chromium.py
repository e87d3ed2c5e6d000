"""The Chromium that the browser tests share. One that has died or hung is replaced before the next test."""

import asyncio
import os
import shutil
import signal
import threading
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import Error, sync_playwright

# The first is Chromium without its windows, which is the quickest to drive.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-smooth-scrolling",
    # No page lives long enough to repay the optimising compilers.
    "--js-flags=--no-opt --no-maglev --min-semi-space-size=16",
    # Nothing leaves this machine. Playwright's routes could see to that too, but they turn the cache off.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class Chromium:
    """Playwright marks its loop as running in this thread for as long as it lives, which would break every later test
    that runs a loop of its own. So the mark is there only inside `in_use`.
    """

    patience = 30

    def __init__(self):
        self._program = next(filter(None, map(shutil.which, PROGRAMS)), None)
        if self._program is None:
            pytest.skip("chromium is not on PATH")
        self._playwright = self.browser = self.loop = self.group = None

    @contextmanager
    def in_use(self):
        """Gives a browser that answers, and closes its pages afterwards."""
        asyncio._set_running_loop(self.loop)
        try:
            if not self._answers():
                self.stop()
                self._start()
            try:
                yield self.browser
            finally:
                with self._or_kill():
                    for context in self.browser.contexts:
                        context.close()
        finally:
            asyncio._set_running_loop(None)

    def stop(self):
        asyncio._set_running_loop(self.loop)
        try:
            if self.browser:
                with self._or_kill():
                    self.browser.close()
            if self._playwright:
                self._playwright.stop()
        finally:
            self._playwright = self.browser = self.loop = self.group = None
            asyncio._set_running_loop(None)

    def _start(self):
        self._playwright = sync_playwright().start()
        self.loop = asyncio.get_running_loop()
        self.browser = self._playwright.chromium.launch(executable_path=self._program, args=FLAGS)
        self.group = os.getpgid(self._pid())
        assert self.group != os.getpgrp(), "Playwright gives Chromium a process group of its own."

    def _pid(self):
        session = self.browser.new_browser_cdp_session()
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        session.detach()
        return next(process["id"] for process in processes if process["type"] == "browser")

    def _answers(self):
        if self.browser:
            with self._or_kill():
                return bool(self._pid())
        return False

    @contextmanager
    def _or_kill(self):
        """These calls have no time-out, but they end when the browser does."""
        timer = threading.Timer(self.patience, self._kill)
        timer.start()
        try:
            with suppress(Error):
                yield
        finally:
            timer.cancel()

    def _kill(self):
        if self.group:
            with suppress(ProcessLookupError):
                os.killpg(self.group, signal.SIGKILL)
