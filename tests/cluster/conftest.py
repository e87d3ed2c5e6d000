import os

import pytest

from tests.cluster.stage import Cluster, Scene

# That module starts a PostgreSQL of its own, so one pass of it is enough.
collect_ignore = [] if os.environ.get("TEST_DATABASE_URL") else ["test_outages.py"]


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Two web processes on the suite's kind of database, with no Redis."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.one, started.two = started.start_pair()
        yield started


@pytest.fixture
def scene(cluster):
    cluster.replace_the_dead()
    scene = Scene(cluster)
    yield scene
    scene.close()
