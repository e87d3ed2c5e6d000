import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from people import validators
from people.email_lists import LONGEST_LIST, Addressee, read_addresses
from people.errors import Invalid

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

addresses = st.builds(
    "{}@{}.example".format,
    st.sampled_from(["ann", "b.c", "o'neil", "d+e", "f_g-1"]),
    st.text("abc", min_size=1, max_size=3),
)
shapes = st.sampled_from(
    ["{}", "<{}>", '"{}"', "'{}'", "“{}”", "({})", "mailto:{}", "Zoë Li <{}>", '"Li, Zoë; PhD" <{}>', "Zoë\t{}", "{}."]
)
separators = st.sampled_from([",", ", ", ";", " ; ", "\n", "\r\n", "\r", "\t", " ", "\u00a0", ",\n\n", "，"])


@quick
@given(st.lists(st.tuples(addresses, st.sampled_from([str, str.upper, str.title]), shapes, separators), min_size=1))
def test_every_shape_gives_the_same_people(entries):
    pasted = "".join(shape.format(case(address)) + separator for address, case, shape, separator in entries)
    assume(not re.search('"[ \u00a0]<', pasted))  # That is one person, whose name looks like an address.
    assert [found.email for found in read_addresses(pasted)] == list(dict.fromkeys(entry[0] for entry in entries))


@quick
@given(st.text(st.sampled_from('ab.@<>", ;\n\\:\x00é') | st.characters()).map("x@y.example {}".format))
def test_any_text_gives_addresses_or_a_refusal(pasted):
    try:
        found = read_addresses(pasted)
    except Invalid:
        return
    assert all(validators.email(each.email) == each.email and each.name.isprintable() for each in found)


def test_names_are_kept():
    assert read_addresses('\ufeffTo: Zoë Li <z@a.example>, "Ng, Al" <al@a.example>; b@a.example Bo <bo@a.example>') == [
        Addressee("z@a.example", "Zoë Li"),
        Addressee("al@a.example", "Ng, Al"),
        Addressee("b@a.example"),
        Addressee("bo@a.example", "Bo"),
    ]


@pytest.mark.parametrize(
    ("pasted", "said"),
    [
        ("a@a.example\nb@@a.example", "Line 2: “b@@a.example”"),
        ("a@a.example, b@a", "“b@a”"),
        ("a@a.example\nBo <bo.a.example>", "Line 2"),
        ("a@a.example\nbo.a.example", "Line 2: “bo.a.example”"),
        ("Erin Eck; Frank Fink <frank@a.example>", "Line 1: “Erin Eck” has no email address"),
        ("Erin Eck, Frank Fink <frank@a.example>", "“Erin Eck” has no email address.*double quotes"),
        ("Erin Eck; frank@a.example", "“Erin Eck”"),
        ("Erin Eck\nfrank@a.example", "Line 1: “Erin Eck”"),
        ("erin.mail.example\nfrank@a.example", "Line 1: “erin.mail.example”"),
        ("a@a.example, Erin, b@a.example\nc@a.example", "“Erin”"),
        ("a@a.example, bo.a.example\nc@a.example", "“bo.a.example”"),
        ("Name,Email\nFrank,frank@a.example\nErin Eck,", "Line 3: “Erin Eck”"),
        ("Ann and Bo", "no email address"),
        ("a" * (LONGEST_LIST + 1), "at most"),
        (" ".join(f"p{number}@a.example" for number in range(501)), "at most 500"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(pasted, said):
    with pytest.raises(Invalid, match=said):
        read_addresses(pasted)


def test_a_quoted_address_is_a_name_unless_it_has_a_cell_of_its_own():
    assert read_addresses('"old@a.example" <new@a.example>') == [Addressee("new@a.example")]
    assert read_addresses('"ann@a.example"\t<bo@a.example>') == [Addressee("ann@a.example"), Addressee("bo@a.example")]


@pytest.mark.parametrize("name", ["O'Brien, Pat", "van der Berg, Anna", "Pat O'Brien, PhD"])
@pytest.mark.parametrize("separator", ["; ", ", ", "\n"])
def test_a_name_keeps_its_comma(name, separator):
    found = read_addresses(separator.join(["a@a.example", f"{name} <p@a.example>", "Bo <bo@a.example>"]))
    assert [each.name for each in found] == ["", name, "Bo"]


@pytest.mark.parametrize(
    "pasted",
    [
        "Staff\n\nName;E-mail;Site\nAnn;ann@a.example;a.example\n;;\nBo;bo@a.example;",
        "Ann Li,ann@a.example,Sales\nRobert,bo@a.example,Support",
        "Ann\tann@a.example\tbo@a.example",
    ],
)
def test_a_tables_other_cells_are_not_people(pasted):
    assert read_addresses(pasted) == [Addressee("ann@a.example"), Addressee("bo@a.example")]
