"""What the released version kept in the clear is sealed by the upgrade, and outlasts a change of master key."""

import gzip
import json
import secrets

import pytest

from tests.support.agents import open_run
from tests.upgrade.systems import ADDRESS_TOKEN, HEADER_SECRET, Systems, ok
from tests.upgrade.test_upgrade import Upgraded

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def test_only_the_old_record_holds_a_secret_and_a_new_master_key_opens_the_rest(tmp_path):
    with Systems() as systems:
        old = Upgraded(tmp_path, systems, restored=False)
        old.command("backup", tmp_path / "backup")
        holding, table = set(), None
        for line in gzip.decompress((tmp_path / "backup").read_bytes()).decode().splitlines():
            table = json.loads(line)["table"] if line.startswith('{"table"') else table
            holding |= {(table, secret) for secret in (ADDRESS_TOKEN, HEADER_SECRET) if secret in line}
        assert holding == {("audit.Event", ADDRESS_TOKEN)}
        assert not [
            file for file in old.site.data_dir.glob("*.sqlite3*") if HEADER_SECRET.encode() in file.read_bytes()
        ]

        keys, new = old.site.data_dir / "master.key", secrets.token_urlsafe(32)
        keys.write_text(f"{keys.read_text()}\n{new}")
        old.command("rotate-master-key")
        keys.write_text(new)
        assert ok(open_run(old.api).call("search"))["status"] == "ok"
        seen = systems.crm.calls[-1].request
        assert (seen.headers["x-second-key"], seen.query["token"]) == (HEADER_SECRET, ADDRESS_TOKEN)
