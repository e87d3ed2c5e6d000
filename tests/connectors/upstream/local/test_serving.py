"""Local servers under a real `patchbay serve`."""

import signal

import pytest

from tests.support.agents import open_run
from tests.support.installed import connect, make_live, seed
from tests.support.local import declare, fake_server
from tests.support.processes import Site, alive, wait_for


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_no_local_server_outlives_serve(tmp_path, how):
    """The server ignores both the end of its input and SIGTERM, and has started a helper."""
    with Site(tmp_path) as site:
        server = site.serve()
        slug, *tokens = seed(site)
        declare(site.data_dir / "mcp.yaml", **{slug: {"crm": fake_server("stubborn", key_env=None)}})
        admin, member = map(server.client, tokens)
        assert connect(admin, "crm", "crm", kind="stdio")["ok"]
        make_live(admin, "crm", "who")
        results = [open_run(client).call("who", connector="crm").json()["result"] for client in (admin, member)]
        pids = {result["structuredContent"][name] for result in results for name in ("pid", "helper")}
        assert len(alive(pids)) == 4
        server.stop(how)
        wait_for(lambda: not alive(pids), "the local servers to end", 20)
