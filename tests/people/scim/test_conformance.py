import httpx2
import pytest
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import Status, check_server


@pytest.mark.slow
def test_scim2_tester_finds_nothing(directory):
    with httpx2.Client(base_url=str(directory.http.base_url), trust_env=False, timeout=60) as http:
        http.headers["Authorization"] = directory.http.headers["Authorization"]
        results = check_server(SyncSCIMClient(http), seed=1)
    assert [(it.status.name, it.title, it.reason) for it in results if it.status != Status.SUCCESS] == []
    assert {"User", "Group"} <= {it.resource_type for it in results}
