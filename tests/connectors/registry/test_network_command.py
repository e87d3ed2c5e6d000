import pytest
from django.core.management import CommandError, call_command


def test_an_operator_opens_a_private_network_to_one_organisation(acme, globex, capsys):
    def add(tenant, admin):  # Saving an address connects to nothing.
        return tenant.api(admin).post("/api/connectors", json={"name": "Inside", "address": "http://10.1.2.3/mcp"})

    slug = acme.organisation.slug
    assert f"patchbay network allow {slug} 10.1.2.3" in add(acme, acme.ada).json()["message"]
    call_command("network", "allow", slug.upper(), " 10.1.0.0/16 ")
    call_command("network", "list", slug)
    assert capsys.readouterr().out.splitlines()[-1] == "10.1.0.0/16"
    assert (add(acme, acme.ada).status_code, add(globex, globex.gus).status_code) == (201, 400)
    call_command("network", "remove", slug, "10.1.0.0/16")
    assert add(acme, acme.ada).status_code == 400
    assert [event.data["change"] for event in acme.events("network_changed")] == ["allowed", "removed"]
    for arguments in (["remove", slug, "10.1.0.0/16"], ["allow", slug], ["list", "nobody"]):
        with pytest.raises(CommandError):
            call_command("network", *arguments)
