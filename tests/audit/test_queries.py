import pytest
from django.db import connection
from django.utils import timezone

from audit.queries import Selection

ALONE = ("type", "person", "actor", "agent", "connector", "tool", "run", "outcome")


@pytest.mark.parametrize("columns", [*ALONE, "run outcome person", "person connector outcome", "actor tool"])
def test_a_filter_walks_the_index_of_its_narrowest_column(database, columns):
    selection = Selection("any", dict.fromkeys(columns.split(), "x"), since=timezone.now())
    assert selection.newest(5) == []
    if connection.vendor == "sqlite":  # PostgreSQL chooses by its statistics.
        plan = selection._events("")[:5].explain()
        assert f"USING INDEX event_by_{columns.split()[0]} " in plan
        assert "TEMP B-TREE" not in plan
