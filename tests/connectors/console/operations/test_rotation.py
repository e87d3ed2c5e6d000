import signal

import pytest
from django.core.exceptions import ImproperlyConfigured

from people.errors import Conflict
from tests.cluster.load import Load
from tests.cluster.stage import Cluster, Scene
from tests.connectors.console.operations import backstage
from tests.people.browsing import sign_in, submit, who
from tests.support import databases
from tests.support.agents import decide, waiting
from vault.master_keys import MasterKeys

OLD, NEW = "the-old-master-key-of-this-sample", "the-new-master-key-of-this-sample"

DIES_AT_THE_SECOND_ORGANISATION = """
import os
from django.core.management import call_command
from vault import rotation
endings = iter([rotation.record, lambda *_, **__: os.kill(os.getpid(), 9)])
rotation.record = lambda *given, **named: next(endings)(*given, **named)
call_command("rotate-master-key")
"""


@pytest.mark.slow
def test_a_rotation_that_is_killed_and_resumed_under_load_costs_nobody_anything(tmp_path):
    keys, checkpoints = tmp_path / "keys", tmp_path / "checkpoints"
    keys.write_text(OLD)
    with Cluster(tmp_path, PATCHBAY_MASTER_KEY_FILE=str(keys)) as site:
        site.one, site.two = site.start_pair()
        scene, idle = Scene(site), Scene(site)
        ids, run, alice = idle.ids, idle.run(site.one), idle.session(site.one)
        ben, recovery_code = site.inside(backstage.seal_things_directly, ids)
        undecided = waiting(run.call("update", {"lead": 1}, key="once"))
        reset_token, queue = site.inside(backstage.reset_token, ids.max), site.inside(backstage.queue_name)
        assert site.inside(backstage.reset_token_works, ids.max, reset_token)
        checkpoints.write_text(site.inside(backstage.patchbay, "audit", "checkpoint")[1])
        with pytest.raises(Conflict, match=f"Add a new key to {keys}"):
            site.inside(backstage.patchbay, "rotate-master-key")

        keys.write_text(f"{OLD}\r\n{NEW}\r\n")
        with Load(scene) as load:
            assert site.run("shell", "-c", DIES_AT_THE_SECOND_ORGANISATION)[0] == -signal.SIGKILL
            assert site.inside(backstage.opened_by, OLD) == (4, 6)
            load.wait_until_served()
            status, printed = site.inside(backstage.patchbay, "rotate-master-key")
            assert (status, "Resuming" in printed, "new data key: 1 of 2" in printed) == (0, True, True), printed
            assert site.inside(backstage.patchbay, "rotate-master-key")[1].startswith("The master key is changed.")
            keys.write_text(NEW)
            load.wait_until_served()
        assert not [reply.text for reply in load.replies if reply.status_code >= 500]
        load.check()
        assert set(scene.outcomes()) == {"ok"}
        assert (site.inside(backstage.opened_by, OLD), site.inside(backstage.opened_by, NEW)) == ((0, 7), (7, 7))
        assert not site.inside(backstage.reset_token_works, ids.max, reset_token)

        fresh = site.web()
        assert who(idle.session(fresh)) == who(alice) is not None
        assert waiting(idle.moved(run, fresh).call("update", {"lead": 1}, key="once"))["id"] == undecided["id"]
        decide(idle.session(fresh), undecided).raise_for_status()
        assert run.read(undecided, wait=30)["status"] == "ok"
        browser = sign_in(fresh, ben)
        submit(browser, "/accounts/2fa/authenticate/", code=recovery_code)
        assert who(browser) == ben
        verify = f"call_command('audit', 'verify', '--checkpoints', '{checkpoints}'); print(settings.REDIS_PREFIX)"
        imports = "from django.conf import settings; from django.core.management import call_command"
        status, printed = site.run("shell", "-c", f"{imports}; {verify}")
        assert (status, printed.count("1 of the file's checkpoints matched"), printed.split()[-1]) == (0, 2, queue)

        assert "master key is not the one" in site.run("worker", PATCHBAY_MASTER_KEY=OLD)[1]
        site.inside(backstage.sign_chain_with, OLD, ids.organisation)
        assert "its signature is wrong" in site.inside(backstage.patchbay, "audit", "verify")[1]
        scene.close()
        idle.close()


@pytest.mark.slow
def test_on_one_machine_the_command_makes_the_key_and_puts_the_old_one_away(tmp_path):
    databases.copy_sqlite(tmp_path / "data" / "patchbay.sqlite3")
    with Cluster(tmp_path, DATABASE_URL="") as site:
        file = site.data_dir / "master.key"
        site.inside(backstage.claim)
        used = [file.read_text()]
        for number in (1, 2):
            assert site.inside(backstage.patchbay, "rotate-master-key")[0] == 0
            assert file.with_name(f"master.key.{number}.old").read_text() == used[-1]
            used.append(file.read_text())
        assert (len(set(used)), used[-1].count("\n"), file.stat().st_mode & 0o777) == (3, 1, 0o600)


@pytest.mark.parametrize("text", [f"{OLD},{NEW}", f"\ufeff{OLD}\r\n\r\n {NEW} \r\n", f"{OLD}, {NEW},{OLD},"])
def test_two_keys_are_read_however_they_are_listed(tmp_path, text):
    (tmp_path / "keys").write_text(text)
    assert MasterKeys(file=tmp_path / "keys").read() == [OLD.encode(), NEW.encode()]


@pytest.mark.parametrize("text", [",", f"{OLD},hunter2"])
def test_a_short_key_is_refused_and_not_repeated(text):
    with pytest.raises(ImproperlyConfigured, match="PATCHBAY_MASTER_KEY is shorter") as refusal:
        MasterKeys(given=text).read()
    assert "hunter2" not in str(refusal.value)
