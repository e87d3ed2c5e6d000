"""With the real model."""

import subprocess
import sys
import threading

import pytest
from hypothesis import given, settings

from connectors.broker.search import semantic
from connectors.console.doctor import configuration
from tests.connectors.broker.search.samples import (
    described,
    found,
    labelled_queries,
    labelled_tools,
    ndcg_at_5,
    wait_for_meaning,
)
from tests.connectors.broker.search.test_words import TOOLS, odd_queries
from tests.connectors.registry.samples import seeded
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector
from tests.support.needs import ROOT
from tests.support.processes import Site, wait_for

pytestmark = pytest.mark.slow

SHOP = {"forecast": "Weather for a city.", "refund": "Return a payment to a customer.", "merge": "Join two branches."}


def finding():
    return next(it for it in configuration.check() if it.subject == "Tool search")


def test_a_tool_is_found_with_no_word_in_common(acme, model):
    with FakeMcp([tool(name, description=text) for name, text in SHOP.items()]) as fake:
        add_connector(acme, fake.url)
    run = open_run(acme.api(acme.ada))
    results = wait_for(lambda: run.tools(q="will it rain tomorrow"))
    assert results[0]["name"] == "conn.acme-crm.forecast"
    assert len(results) < len(SHOP)
    assert run.tools(q="give the buyer their money back")[0]["name"] == "conn.acme-crm.refund"


def test_words_answer_while_tools_are_embedded_and_none_is_embedded_twice(model, monkeypatch):
    go, embedded, embed = threading.Event(), [], model.embed_tool

    def held_up(heading, passage):
        embedded.append(heading)
        assert go.wait(60)
        return embed(heading, passage)

    monkeypatch.setattr(model, "embed_tool", held_up)
    tools = described(SHOP, owner="cold")
    assert (found(tools, "weather"), found(tools, "rain")) == (["forecast"], [])
    go.set()
    wait_for_meaning(tools)
    assert found(tools, "rain")[0] == "forecast"

    changed = described({**SHOP, "merge": "Reserve a hotel room."}, owner="cold")
    wait_for_meaning(changed)
    assert found(changed, "somewhere to sleep")[0] == "merge"
    assert found(changed[:2], "rain")[0] == "forecast"
    assert embedded == [*SHOP, "merge"]


def test_a_script_that_the_model_lacks_is_searched_by_words(model):
    wait_for_meaning(TOOLS)
    assert found(TOOLS, "查询预报") == ["chinese"]
    assert found(TOOLS, "เที่ยวบิน") == ["thai"]
    assert found(TOOLS, "ЗАКАЗ") == ["russian"]


def test_any_query_is_answered_and_an_exact_name_still_leads(model):
    wait_for_meaning(TOOLS)
    assert [found(TOOLS, it.name.upper())[0] for it in TOOLS] == [it.name for it in TOOLS]

    @settings(seeded, max_examples=60)
    @given(odd_queries)
    def check(query):
        assert found(TOOLS, f"\n{query} ") == found(TOOLS, query)

    check()


def test_meaning_ranks_the_labelled_queries_better(model, settings):
    """A fortieth of what the benchmark measures."""
    tools, queries = labelled_tools(), labelled_queries(held_out=True)[::40]
    wait_for_meaning(tools)
    with_meaning = ndcg_at_5(tools, queries)
    settings.SEARCH_MODEL = ""
    assert with_meaning > ndcg_at_5(tools, queries) + 0.1


def test_a_folder_serves_and_a_damaged_one_is_named(model_files, settings, tmp_path):
    settings.SEARCH_MODEL = str(tmp_path)
    assert (finding().level, "it needs tokenizer.json" in finding().message) == ("fault", True)
    for name, file in zip(("tokenizer.json", "model.onnx"), model_files, strict=True):
        (tmp_path / name).symlink_to(file)
    assert finding().level == "ok"
    (tmp_path / "model.onnx").unlink()
    (tmp_path / "model.onnx").write_text("not a model")
    assert (finding().level, "cannot be loaded" in finding().message) == ("fault", True)


@pytest.mark.parametrize("extra", [True, False])
def test_without_its_extra_or_its_model_search_says_so_and_uses_words(extra, settings, tmp_path, monkeypatch, caplog):
    settings.SEARCH_MODEL = str(tmp_path / "missing")
    if not extra:
        monkeypatch.delattr("connectors.broker.search.model", raising=False)
        monkeypatch.delitem(sys.modules, "connectors.broker.search.model", raising=False)
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert found(described(SHOP), "weather") == ["forecast"]
    wait_for(lambda: "by words alone" in caplog.text)
    assert ("Install patchbay[meaning]" in caplog.text) != extra
    assert (finding().level, finding().message in caplog.text) == ("fault", True)
    assert (found(described(SHOP), "weather"), semantic.current_model()) == (["forecast"], None)


@pytest.mark.slow
def test_a_web_process_reports_a_bad_setting_as_it_starts(tmp_path):
    with Site(tmp_path, PATCHBAY_SEARCH_MODEL="./nowhere") as site:
        web = site.web()
        web.wait_for_output("The search model ./nowhere cannot be loaded")
        assert web.client().get("/healthz").status_code == 200


@pytest.mark.slow
def test_nothing_heavy_is_imported_unless_meaning_is_on():
    script = (
        "import sys, config.asgi, config.urls;"
        "from tests.connectors.broker.search.samples import described, found;"
        "print(found(described({'ping': ''}), 'ping'), {'numpy', 'onnxruntime', 'huggingface_hub'} & {*sys.modules})"
    )
    script = f"import os; os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'; {script}"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "['ping'] set()\n"
