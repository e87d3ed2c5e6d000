"""A real beat and worker, on the embedded transport and on Redis."""

import os
import signal

import pytest

from tests.fakes.mcp import HANG, FakeMcp, tool
from tests.support.managing import ok, tools_of
from tests.support.processes import Site, wait_for

pytestmark = pytest.mark.slow

PATH = "/api/connectors/stock"
MAKE_DUE = """
from django.utils import timezone
from connectors.registry.models import ConnectorStatus
from people.scope import all_tenants
with all_tenants():
    ConnectorStatus.objects.update(due_at=timezone.now())
"""
NOTICES = """
from people.models import Notice
from people.scope import all_tenants
with all_tenants():
    print(*Notice.objects.filter(kind="tools_changed").values_list("person__name", flat=True))
"""


@pytest.mark.parametrize("broker", ["folder", "redis"])
def test_a_change_is_found_once_though_the_first_worker_is_killed_mid_listing(tmp_path, broker):
    redis_url = os.environ.get("TEST_REDIS_URL", "") if broker == "redis" else ""
    if broker == "redis" and not redis_url:
        pytest.skip("TEST_REDIS_URL is not set")
    with (
        Site(tmp_path, REDIS_URL=redis_url, PATCHBAY_MAX_LISTING_SECONDS="6") as site,
        FakeMcp([tool("count")]) as fake,
    ):
        demo = site.demo()
        ada = demo.session("ada")
        ok(ada.post("/api/connectors", json={"name": "Stock", "address": fake.url, "key_format": "none"}))
        assert ok(ada.post(f"{PATH}/test"))["ok"]
        ok(ada.patch(f"{PATH}/tools/count", json={"on": True}))
        ok(ada.post(f"{PATH}/live"))
        (worker,) = wait_for(lambda: demo.children("worker"))

        fake.tools = [tool("count", "write"), tool("order", "write")]
        fake.requests.clear()
        fake.fail("tools/list", HANG)
        making_due = site.launch("shell", "--no-imports", "-c", MAKE_DUE)
        wait_for(lambda: fake.seen("tools/list"), "beat to cause a listing")
        os.kill(worker, signal.SIGKILL)
        assert making_due.popen.wait() == 0

        history = wait_for(lambda: ok(ada.get(f"{PATH}/history"))["results"], "the next worker to list it")
        assert sorted(line["code"] for line in history) == ["does_more", "new"]
        assert tools_of(ada, PATH)["count"]["state"] == "paused"
        assert site.run("shell", "--no-imports", "-c", NOTICES) == (0, "Ada\n")
        assert len(fake.seen("tools/list")) == 2
        assert demo.stop() == 0
