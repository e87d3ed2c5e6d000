"""Marks the slow folders, and keeps a run from hanging where pytest-timeout does not watch."""

import faulthandler
import os
from pathlib import Path

import pytest
from pytest_timeout import Settings

TESTS = Path(__file__).resolve().parents[1]
SLOW_FOLDERS = [TESTS / "e2e", TESTS / "cluster"]
SLOW_TEST_SECONDS = 300
TEARDOWN_SECONDS = 120
EXIT_SECONDS = 60

_failed = pytest.StashKey[bool]()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(item.path.is_relative_to(folder) for folder in SLOW_FOLDERS):
            item.add_marker("slow")
        if item.get_closest_marker("slow") and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(SLOW_TEST_SECONDS))


def pytest_exception_interact(node):
    node.stash[_failed] = True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """pytest-timeout stops its clock when a test fails, which is when a teardown is likeliest to hang."""
    if item.stash.get(_failed, False) and not item.config.getoption("usepdb"):
        settings = Settings(TEARDOWN_SECONDS, "signal", func_only=False, disable_debugger_detection=False)
        item.config.hook.pytest_timeout_set_timer(item=item, settings=settings)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure():
    """Python waits for every thread before it ends. If one never does, this shows where it stands."""
    faulthandler.dump_traceback_later(EXIT_SECONDS, exit=True, file=os.dup(2))
