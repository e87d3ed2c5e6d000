import pytest

from connectors.upstream import loop
from connectors.upstream.sources import source_for


@pytest.fixture
def file(tmp_path, settings):
    """The operator's file. Whatever a test started is stopped after it."""
    settings.LOCAL_SERVERS_FILE = tmp_path / "mcp.yaml"
    yield settings.LOCAL_SERVERS_FILE
    loop.run(source_for("stdio").close())
