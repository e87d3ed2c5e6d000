"""The pure half of the egress guard. Nothing here opens a socket."""

from ipaddress import ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.upstream.errors import AddressRefused
from connectors.upstream.http import egress
from connectors.upstream.http.address import check_address, normalise_address, normalise_allowance
from connectors.upstream.source import EgressPolicy

KINDS = {
    egress.PUBLIC: "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 2606:4700::1",
    egress.LOOPBACK: "127.0.0.1 127.255.255.255 ::1",
    egress.PRIVATE: "10.0.0.0 172.16.0.0 172.31.255.255 192.168.255.255 fd12::1 fec0::1",
    egress.CARRIER_NAT: "100.64.0.0 100.127.255.255",
    egress.METADATA: "169.254.169.254 100.100.100.200 168.63.129.16 fd00:ec2::254",
    egress.LINK_LOCAL: "169.254.0.1 fe80::1",
    egress.MULTICAST: "224.0.0.1 239.255.255.255 ff0e::1",
    egress.UNSPECIFIED: "0.0.0.0 0.1.2.3 ::",
    egress.WRAPPED: "::ffff:100.64.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1",
    egress.RESERVED: "192.0.2.1 198.19.0.1 255.255.255.255 2001:db8::1 100::1 5f00::1",
}
seeded = settings(derandomize=True, max_examples=300, deadline=None)


@pytest.mark.parametrize("kind", KINDS)
def test_the_classifier(kind):
    assert {ip: egress.classify(ip_address(ip)) for ip in KINDS[kind].split()} == dict.fromkeys(
        KINDS[kind].split(), kind
    )


@seeded
@given(st.ip_addresses())
def test_public_is_never_wider_than_the_standard_librarys_global(ip):
    assert egress.classify(ip) != egress.PUBLIC or (ip.is_global and not ip.is_multicast)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (" HTTPS://MCP.Example.com:443/Mcp/?Tools=All#top\r\n", "https://mcp.example.com/Mcp/?Tools=All"),
        ("\ufeffexample.com./", "https://example.com"),
        ("example.com:8443/a b/é%20", "https://example.com:8443/a%20b/%C3%A9%20"),
        ("BÜCHER.example?x=https://a", "https://xn--bcher-kva.example/?x=https://a"),
        ("http://[0:0::1]:80/mcp", "http://[::1]/mcp"),
        ("localhost:3000", "https://localhost:3000"),
    ],
)
def test_addresses_as_people_type_them(typed, clean):
    assert normalise_address(typed) == clean


@pytest.mark.parametrize(
    "typed",
    [
        *["", "https://", "ftp://a.example", "file:///a", "a b.example", "a.example/\nb", "a.example:0", "a..example"],
        *["a.example:99999", "https://me:marker@a.example", "me:marker@a.example", "https://[::1]x", "https://[::1"],
        *["2130706433", "0x7f.1", "0177.0.0.1", "[fe80::1%eth0]", "a.example/" + "x" * 2000, "a.example\\@b.example"],
    ],
)
def test_unusable_addresses_are_refused_without_being_quoted(typed):
    with pytest.raises(AddressRefused) as caught:
        normalise_address(typed)
    assert "marker" not in caught.value.message


PIECES = ["https://", "HTTP://", "a", "B.example", "é", "ß", "。", "[::1]", "10.0.0.1", "80", *":/?#@%[]\\. \t"]


@seeded
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=7).map("".join)))
@pytest.mark.parametrize("normalise", [normalise_address, normalise_allowance])
def test_any_text_is_refused_or_given_one_stable_spelling(normalise, typed):
    try:
        clean = normalise(typed)
    except AddressRefused:
        return
    assert clean.isascii()
    assert clean.split() == [clean]
    assert normalise(clean) == normalise(f"  {typed}\n") == clean


@pytest.mark.parametrize(
    ("address", "policy", "words"),
    [
        ("https://a.example", {}, None),
        ("http://a.example", {"allow_loopback": True}, "use https"),
        ("http://a.example", {"allowed": ("a.example",)}, None),
        ("http://11.0.0.1", {"allowed": ("10.0.0.0/8",)}, "use https"),
        ("https://10.0.0.1", {"allow_loopback": True}, "private address.*patchbay network allow acme 10.0.0.1$"),
        ("http://10.0.0.1", {"allowed": ("10.0.0.0/24",)}, None),
        ("https://10.0.1.1", {"allowed": ("10.0.0.0/24",)}, "private address"),
        ("https://app.localhost", {}, "loopback"),
        ("http://localhost:8000", {"allow_loopback": True}, None),
        ("https://100.100.100.200", {"allowed": ("100.64.0.0/10",)}, "metadata.*never"),
    ],
)
def test_what_is_refused_without_dns(address, policy, words):
    policy = EgressPolicy(organisation="acme", **policy)
    if words is None:
        assert check_address(address, policy) is None
    else:
        with pytest.raises(AddressRefused, match=words):
            check_address(address, policy)


def test_allowances():
    typed = [" CRM.Corp ", "http://crm.corp:8080/mcp", "10.1.2.3/16", "10.1.2.3", "[FD12::1]"]
    assert list(map(normalise_allowance, typed)) == ["crm.corp", "crm.corp", "10.1.0.0/16", "10.1.2.3", "fd12::1"]
    for refused in ("0.0.0.0/0", "::/0", "10.0.0.0/33", "*.corp", "169.254.0.0/16", ""):
        with pytest.raises(AddressRefused):
            normalise_allowance(refused)
