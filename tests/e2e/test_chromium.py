import os
import signal

import pytest
from playwright.sync_api import Error


def test_a_browser_that_died_or_hung_is_replaced(chromium, monkeypatch):
    with chromium.in_use() as browser:
        page = browser.new_page()
        os.killpg(chromium.group, signal.SIGKILL)
        with pytest.raises(Error, match=r"closed|crashed"):
            page.wait_for_selector("h1", timeout=0)
    with monkeypatch.context() as patch, chromium.in_use() as browser:
        assert browser.new_page().evaluate("1 + 1") == 2
        patch.setattr(chromium, "patience", 0.2)
        os.killpg(chromium.group, signal.SIGSTOP)
    with chromium.in_use() as browser:
        assert browser.new_page().evaluate("1 + 1") == 2
