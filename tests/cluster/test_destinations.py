import signal
import time

from tests.fakes.destinations import Webhook, checked_chain
from tests.support.processes import wait_for


def test_no_event_is_skipped_through_an_outage_a_race_and_a_kill(cluster):
    def race_until(condition, what, *, in_helper=False):
        wait_for(lambda: condition() or cluster.backstage("race_for_feeds", id, in_helper) or time.sleep(0.5), what)

    with Webhook() as hook:
        id, hook.key, ids = cluster.backstage("new_destination", hook.url, 1200)
        worker = cluster.launch("worker")
        try:
            hook.down = True
            race_until(lambda: hook.requests, "a request to fail")
            hook.released.clear()
            hook.down = False
            race_until(lambda: hook.taken, "the worker to send a batch")
            sent = len(hook.taken)
            race_until(lambda: len(hook.taken) > sent, "another process to send it too", in_helper=True)
        finally:
            worker.stop(signal.SIGKILL)
        hook.released.set()
        race_until(lambda: len({event["id"] for event in hook.records}) == len(ids), "every event", in_helper=True)
    assert {event["id"] for event in checked_chain(hook.records)} == set(ids)
    assert len(hook.records) > len(ids)
