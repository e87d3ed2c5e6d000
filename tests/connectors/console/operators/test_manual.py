"""The manual against the product: its links, the files and commands that it names, and its list of settings."""

import re
from urllib.parse import urlsplit

from django.core.management import get_commands

from config import cli
from tests.support.needs import ROOT

PACKAGES = ("audit", "config", "connectors", "people", "vault")
# No deeper, since docs/examples/.venv holds other projects' pages.
PAGES = {path: path.read_text() for pattern in ("*.md", "docs/*.md", "docs/*/*.md") for path in ROOT.glob(pattern)}
SETTINGS = PAGES[ROOT / "docs" / "operating" / "settings.md"]


def prose(text):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", text)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    links = [(page, urlsplit(it)) for page, text in PAGES.items() for it in re.findall(r"]\((\S+?)\)", prose(text))]
    assert links
    for page, link in links:
        if not link.scheme:
            target = (page.parent / link.path).resolve() if link.path else page
            assert target.exists(), (page.name, link.path)
            assert not link.fragment or link.fragment in anchors(target), (page.name, link.geturl())


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = {(docs / it).resolve() for it in re.findall(r"]\((\S+?\.md)\)", PAGES[docs / "README.md"])}
    assert set(docs.rglob("*.md")) - listed == {docs / "README.md"}


def test_the_code_that_a_page_names_is_there():
    text = "".join(text for page, text in PAGES.items() if page.is_relative_to(ROOT / "docs"))
    paths = re.findall(rf"[` ]((?:{'|'.join(PACKAGES)}|templates|tests)/[\w/.-]*)[` ]", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_settings_page_has_every_setting_and_no_other():
    code = "".join(file.read_text() for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    read = set(re.findall(r"""(?:env\.\w+|environment\.networks)\(\s*["']([A-Z_]+)""", code))
    assert read == set(re.findall(r"(?m)^\| `([A-Z_]+)` \|", SETTINGS))


def test_the_settings_page_has_every_command_and_no_page_names_another():
    ours = {*cli.STARTERS, *cli.own_commands(), "help"}
    assert set(re.findall(r"`patchbay ([a-z][\w-]*)", SETTINGS)) == ours
    named = set(re.findall(r"(?m)(?:^|`)patchbay ([a-z][\w-]*)", "".join(PAGES.values())))
    assert named <= ours | set(get_commands())


def test_help_lists_patchbays_own_commands(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["patchbay", "help"])
    cli.main()
    listed = set(re.findall(r"(?m)^  (\S+) +\S", capsys.readouterr().out))
    assert listed | {"help"} == set(re.findall(r"`patchbay ([a-z][\w-]*)", SETTINGS))
