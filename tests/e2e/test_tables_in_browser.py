"""Every table of the console fits its card at every width, whatever the names in it."""

from tests.fakes.mcp import FakeMcp
from tests.guarantees.routes import PAGES
from tests.guarantees.world import furnish, sample_tools

# A phone, a tablet, the narrowest with a sidebar, and laptops.
WIDTHS = (375, 820, 900, 1100, 1280)
LENGTHEN_NAMES = """() => {
  const names = `td :is(a:not(.btn, .pb-why), bdi, code), td:first-child .text-secondary,
    .pb-table .pb-badge:not(.pb-badge-dot)`;
  for (const name of document.querySelectorAll(names)) name.append("W".repeat(80));
}"""
SPILLING = """() => [...document.querySelectorAll("table")]
  .filter((table) => table.checkVisibility() && !table.closest(".pb-side-by-side"))
  .filter((table) => table.scrollWidth > table.parentElement.clientWidth + 1)
  .map((table) => table.rows[0].textContent)"""


def test_no_table_spills(acme, open_as):
    with FakeMcp(sample_tools()) as fake:
        names = furnish(acme, fake.url)
        ada, page = acme.session(acme.ada), open_as(acme, acme.ada)
        paths = [route.path(names) for route in PAGES if not route.public and not route.pattern.endswith("/live")]
        with_tables = [path for path in paths if "<table" in ada.get(path).text]
        assert len(with_tables) > 15
        spills = []
        for path in with_tables:
            page.goto(path)
            page.evaluate(LENGTHEN_NAMES)
            for width in WIDTHS:
                page.set_viewport_size({"width": width, "height": 800})
                spills += [(path, width, table) for table in page.evaluate(SPILLING)]
    assert not spills, "\n".join(map(str, spills))
