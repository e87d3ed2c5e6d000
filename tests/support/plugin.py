"""Tells slow tests from quick ones, and keeps a run from hanging where pytest-timeout does not watch."""

import faulthandler
import os
import re
from functools import cache
from pathlib import Path

import pytest
from pytest_timeout import Settings

TESTS = Path(__file__).resolve().parents[1]
SLOW_FOLDERS = [TESTS / "e2e", TESTS / "cluster"]
# The first two read the whole database, which is smallest at the start. The others would keep one worker busy long
# after the rest had ended.
SLOW_FILES_FIRST = [
    "test_backup.py",
    "test_marker_keys.py",
    "test_contract.py",
    "test_examples.py",
    "test_drift_sequences.py",
    "test_tenant_sweep.py",
    "test_demo.py",
    "test_upgrade.py",
    "test_lowest_versions.py",
]
SLOW_TEST_SECONDS = 300
TEARDOWN_SECONDS = 120
EXIT_SECONDS = 60

_failed = pytest.StashKey[bool]()


def _in_slow_folder(path):
    return any(path.is_relative_to(folder) for folder in SLOW_FOLDERS)


@cache
def _may_hold_slow_tests(path):
    return _in_slow_folder(path) or "mark.slow" in path.read_text()


def pytest_configure(config):
    if config.getoption("markexpr") == "slow":
        config.option.loadscopereorder = False  # Or xdist hands out the files with the most tests first.


def pytest_ignore_collect(collection_path, config):
    """Every worker imports every file that is collected, so those with nothing for this run are left unread."""
    path, wanted = collection_path, config.getoption("markexpr")
    if not path.match("test_*.py"):
        return None
    if wanted == "slow":
        return not _may_hold_slow_tests(path) or None
    if wanted == "not slow":
        return _in_slow_folder(path) or bool(re.search(r"^pytestmark = .*mark\.slow", path.read_text(), re.M)) or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("markexpr") == "slow":
        places = {name: place for place, name in enumerate(SLOW_FILES_FIRST)}
        items.sort(key=lambda item: places.get(item.path.name, len(places)))
    for item in items:
        if _in_slow_folder(item.path):
            item.add_marker("slow")
        if item.get_closest_marker("slow") and not _may_hold_slow_tests(item.path):
            raise pytest.UsageError(f"Write pytest.mark.slow in {item.path}, or `-m slow` will not find its tests.")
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
