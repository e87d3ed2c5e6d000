"""On a clock of the test's own."""

from types import SimpleNamespace

import pytest
from django.db import transaction

from people import right_of_way
from people.models import Person


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1e9, slept=0)

    def sleep(seconds):
        clock.now, clock.slept = clock.now + seconds, clock.slept + seconds

    monkeypatch.setattr(right_of_way, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(right_of_way, "_spells", {})
    monkeypatch.setattr(right_of_way, "_arrival", right_of_way._NOBODY)
    monkeypatch.setattr(right_of_way, "_thread", right_of_way._Thread())
    return clock


def rest_in(clock, queries, caller, answered=False):
    """The seconds slept in queries that come 10 ms apart, each just after a call has arrived."""
    before = clock.slept
    for _ in range(queries):
        clock.now += 0.01
        right_of_way.note_call(caller)
        if answered:
            right_of_way.note_answer(caller)
        Person.objects.exists()
    return clock.slept - before


def test_only_long_work_pauses_and_at_most_for_as_long_as_it_works(acme, clock):
    with acme.scope():
        assert rest_in(clock, 4, "another") == 0
        assert 0.9 < rest_in(clock, 100, "another") < 1.25


def test_nothing_pauses_for_its_own_call_for_an_answered_one_or_under_a_lock(acme, clock):
    with acme.scope():
        assert rest_in(clock, 20, acme.organisation.pk) == 0
        assert rest_in(clock, 20, "another", answered=True) == 0
        with transaction.atomic():
            assert rest_in(clock, 20, "another") == 0
