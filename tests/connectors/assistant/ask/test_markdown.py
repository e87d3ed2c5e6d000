import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.console.pages.ask.markdown import render

TAGS = "p br hr em strong s code pre blockquote ul ol li a span div h3 h4 h5 h6 table thead tbody tr th td"
ATTRIBUTES = {"href", "target", "rel", "class", "dir", "start", "tabindex", "role", "aria-label"}
MARKS = "![ [ ] ( ) ]( < > \" ' ` ``` * ** ~~ # | \\ & : 1. - @ [a]: [a] &#x3c; &quot; |:-:| onerror= x"
PIECES = [
    *MARKS.split(),
    *("\n", "\n\n", " ", "    ", "<img src=x>", "<script>", "javascript:", "data:image/png,", "//a.example"),
    *("https://a.example", "https://a.example/", "mailto:a@a.example", "|a|b|\n|--:|:-:|\n"),
]


class Checker(HTMLParser):
    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag in TAGS.split()
        assert set(attributes) <= ATTRIBUTES
        assert re.match("https://|mailto:", attributes.get("href", "https://"))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_gives_more_than_plain_formatting(text):
    Checker().feed(render(text))


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("![a <b>](https://a.example/?leak)", '<span class="pb-no-image">[Image not loaded: a &lt;b&gt;]</span>'),
        ("![a][b]\n\n[b]: https://a.example/", "[Image not loaded: a]"),
        ("[our CRM](https://other.example/x)", 'our CRM</a> <span class="pb-link-host">(other.example)</span>'),
        ("[a](https://crm.example@other.example/)", "<p>[a](https://crm.example@other.example/)</p>"),
        ("[a](JavaScript:alert(1))", "<p>[a](JavaScript:alert(1))</p>"),
        ("[a](/approvals)", "<p>[a](/approvals)</p>"),
        ("<form hx-post=/x>", "&lt;form hx-post=/x&gt;"),
        ("# Big", "<h3>Big</h3>"),
        ("|a|\n|--:|\n|1|", '<td class="text-end">1</td>'),
    ],
)
def test_what_is_drawn(text, drawn):
    assert drawn in render(text)
