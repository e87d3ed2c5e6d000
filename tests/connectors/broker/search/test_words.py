import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.broker.names import model_name
from connectors.broker.search import documents, index
from connectors.broker.search.rank import best_first
from connectors.registry.tools.definitions import Definition
from tests.connectors.broker.search.samples import (
    described,
    facts,
    found,
    labelled_queries,
    labelled_tools,
    ndcg_at_5,
    real_tools,
)
from tests.connectors.registry.samples import obj, seeded

TOOLS = facts(
    [
        Definition("listPullRequests"),
        Definition("parseHTTPHeader"),
        Definition("billing.void-invoice"),
        Definition("titled", title="Reserve a desk"),
        Definition("hinted", annotations={"title": "Order lunch"}),
        Definition("typed", input_schema=obj(postalCode={"type": "string"})),
        Definition("hosted", description="Clones from GitHub."),
        Definition("french", description="Réserve un café à l'hôtel"),
        Definition("chinese", description="查询城市的天气预报，支持JSON格式"),
        Definition("air", description="今天的空气质量"),
        Definition("japanese", description="カレンダーに予定を追加します"),
        Definition("thai", description="ค้นหาเที่ยวบินราคาถูก"),
        Definition("korean", description="주문을 취소합니다"),
        Definition("russian", description="Отменить заказ"),
        Definition("russian_too", description="Показать список задач"),
        Definition("hindi", description="मौसम की जानकारी"),
        Definition("long", description="word " * 300 + "zeppelin"),
    ]
) + facts([Definition("ping")], "Harbour Depot")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("listing a pull request", "listPullRequests"),
        ("LIST_PULL_REQUESTS", "listPullRequests"),
        ("http", "parseHTTPHeader"),
        ("voidInvoices", "billing.void-invoice"),
        ("desks", "titled"),
        ("lunch", "hinted"),
        ("postal code", "typed"),
        ("harbour", "ping"),
        ("github", "hosted"),
        ("ＧｉｔＨｕｂ", "hosted"),
        ("HOTEL", "french"),
        ("cafe\u0301", "french"),
        ("明天天气怎么样", "chinese"),
        ("json", "chinese"),
        ("空气", "air"),
        ("カレンダー", "japanese"),
        ("เที่ยวบิน", "thai"),
        ("주문 취소", "korean"),
        ("मौसम", "hindi"),
        ("from", "hosted"),
    ],
)
def test_every_field_and_script_is_searched(query, first):
    assert found(TOOLS, query)[0] == first


@pytest.mark.parametrize("query", ["zeppelin", "", " \n", "?!*", "\x00\ud800", "मास", "a zebra from us"])
def test_what_matches_nothing_finds_nothing(query):
    assert found(TOOLS, query) == found([], query) == []


def test_an_exact_name_leads_whatever_others_say():
    tools = described({"send_all": "send " * 50, "Send": "Other.", "send": "Other.", "-": "", "of": ""})
    assert found(tools, "send") == ["send", "Send", "send_all"]
    assert found(tools, "Send") == ["Send", "send", "send_all"]
    assert found(tools, "store__Send")[:2] == ["Send", "send"]
    assert found(tools, "-") == ["-"]
    assert found(described({"-": ""}, name="-"), "-") == ["-"]


def test_each_name_of_each_real_tool_finds_it_first():
    tools = real_tools(644)
    for tool in tools:
        for name in (tool.full_name, model_name(tool.connector.slug, tool.name)):
            assert best_first(tools, f" {name.swapcase()}\r\n")[0] is tool
        assert found(tools, tool.name.upper())[0].lower() == tool.name.lower()


_pieces = st.text(st.characters(), max_size=8) | st.sampled_from(
    ["pull", "Requests", "天气", "conn.", "_", "\u0301", "\ud83d", "\x00", "İß", "(.*", "the", "ﷺ" * 200, "aB" * 400]
)
odd_queries = st.lists(_pieces, max_size=6).flatmap(lambda parts: st.sampled_from(["".join(parts), " ".join(parts)]))


@settings(seeded, max_examples=200)
@given(odd_queries, st.sets(st.sampled_from(range(len(TOOLS)))))
def test_any_query_gives_part_of_the_offer_and_spacing_changes_nothing(query, places):
    offer = [TOOLS[place] for place in sorted(places)]
    names = found(offer, query)
    assert len(set(names)) == len(names)
    assert set(names) <= {tool.name for tool in offer}
    assert found(offer, "\t" + query.replace(" ", " \r\n") + " " * 600) == names


def test_rarity_is_judged_within_the_offer():
    tools = described({"one": "pear", "two": "plum", **{f"more{n}": "pear" for n in range(9)}})
    assert found(tools, "pear plum")[:2] == ["two", "one"]
    assert found(tools[:2], "pear plum") == ["one", "two"]


def test_organisations_share_no_entry():
    [ours], [theirs] = (described({"same": "Same."}, owner=owner) for owner in ("acme", "globex"))
    assert documents.document_of(ours) is not documents.document_of(theirs)


def test_the_caches_stay_within_their_bounds(monkeypatch):
    monkeypatch.setattr(documents, "_FIXED_BYTES", 30 * 2**20)
    for number in range(6):
        tools = described({"first": "Heavy.", "second": "Heavy."}, owner=f"heavy {number}")
        assert found(tools, "heavy") == ["first", "second"]
    assert len(index.index_of.cache) == 1
    assert sum(it.size > 2**20 for it in documents.document_of.cache.values()) == 2


def test_words_alone_rank_the_labelled_queries_well():
    assert ndcg_at_5(labelled_tools(), labelled_queries(held_out=True)) >= 0.47
