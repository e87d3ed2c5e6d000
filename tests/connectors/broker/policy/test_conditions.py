"""What is refused at save, and the rulebook held against plain evaluation."""

from random import Random
from types import SimpleNamespace

import pytest

from connectors.broker.policy.cel import environment
from connectors.broker.policy.cel.conditions import Condition
from connectors.broker.policy.cel.parser import ConditionError
from connectors.broker.policy.rulebook import CompiledRule, Rulebook
from connectors.broker.policy.verdicts import Cited
from connectors.console.pages.rules import EXAMPLES

REFUSED = [
    ("", 1, "ends where a value"),
    ('tool = "a"', 6, "Did you mean ==?"),
    ("true and false", 6, "Did you mean &&?"),
    ('tool == "a', 9, "never closed"),
    ("(true", 6, "ends where )"),
    (r'tool.matches("\d")', 14, "Write a backslash as"),
    ("args.limit > 1", 1, "Did you mean arguments?"),
    ('person.emial == ""', 8, "Did you mean email?"),
    ('tool.name == ""', 6, "has no fields"),
    ('tool.startswith("a")', 6, "Did you mean startsWith?"),
    ('kind == "wirte"', 9, "Did you mean write?"),
    ('risk > "low"', 6, "compare letters"),
    ('"Finance" in person.roles', 1, "lower case"),
    ('person.teams.contains("a")', 14, "look in a list"),
    ("size(arguments.to)", 1, "must be true or false"),
    ("tool && true", 1, "true or false is needed"),
    ("tool == 5", 6, "the other is a number"),
    ('tool.matches("(?=a)")', 14, "not a valid regular expression"),
    ("tool.matches(arguments.x)", 24, "written out"),
    ('has(arguments["a"])', 1, "Write has(arguments.name)"),
    ("1 < 9223372036854775808", 5, "out of range"),
    (r'tool == "\ud800"', 9, "not a valid escape"),
    ("[1].all(tool, true)", 9, "is taken"),
    ("[1].all(a, [1].all(b, [1].all(c, true)))", 27, "at most 2 deep"),
    ("(" * 900 + "true" + ")" * 900, 25, "nested more than"),
    ("1" + "+1" * 900 + " > 0", 48, "nested more than"),
    ("true" + " " * 2000, 2001, "at most 2,000"),
    ('tool == "\x00"', 10, "control character"),
    ("size([1]" + ".map(x, [x, x, x, x])" * 12 + ") > 0", 1, "too long"),
    (r'tool.matches(r"\w{100}")', 1, "too long"),
    (r'tool.matches(r"(a{ 100 }){ 100 }")', 1, "too long"),
    (r'tool.matches(r"(?i)[\x00-\x{10FFFF}]")', 1, "too long"),
]


@pytest.mark.parametrize(("source", "column", "words"), REFUSED, ids=range(len(REFUSED)))
def test_a_faulty_condition_is_refused_with_its_place(source, column, words):
    with pytest.raises(ConditionError) as caught:
        Condition(source)
    assert words in caught.value.reason
    assert caught.value.position(source) == (1, column)


def book_of(*rules):
    return Rulebook(
        [CompiledRule(Cited(str(n), when, denies), Condition(when)) for n, (when, denies) in enumerate(rules)], {}
    )


def call_of(name="search", asked=True):
    return SimpleNamespace(asked=asked, person=None), SimpleNamespace(name=name, kind="read", overlaps=())


def test_all_that_the_reference_lists_works():
    source = """has(arguments.s) && size(arguments.l) == 2 && arguments.s.size() == 4 && int("1") == 1 // "a comment
        && double(1) == 1.0 && string(1) == '1' && timestamp("2030-01-01T00:00:00Z") + duration("1h") > timestamp(
        "2030-01-01T00:30:00Z") && arguments.s.trim().lowerAscii() == "ab" && tool.contains("ear")
        && tool.startsWith("s") && tool.endsWith("h") && tool.matches(r"^\\D+$") && arguments.l.all(n, n > 0)
        && arguments.l.exists(n, n == 1) && arguments.l.exists_one(n, n == 2) && type(1) == int && type(1.0) == double
        && type(true) == bool && type(tool) == string && type([]) == list && type({}) == map
        && arguments.l.filter(n, n > 1).map(n, n * 2) == [4]"""
    assert all(f"{name}(" in source for name in {**environment.FUNCTIONS, **environment.METHODS, **environment.LOOPS})
    ruling = book_of((source, False)).rule_on(*call_of(), {"s": " AB ", "l": [1, 2]})
    assert (len(ruling.held_by), ruling.fault) == (1, "")
    assert all(Condition(example.when).ordinary_steps < 1000 for example in EXAMPLES)


def test_odd_arguments_deny():
    deep = []
    for _ in range(5000):
        deep = [deep]
    book = book_of(("arguments.x == 1", False))
    assert "too large" in book.rule_on(*call_of(), {"x": deep}).fault
    assert "broken text" in book.rule_on(*call_of(), {"x": "\ud800"}).fault
    pattern = book_of(('"é" != "" && arguments.x.matches("(?i)b+c")', True))
    rulings = [pattern.rule_on(*call_of(), {"x": x}) for x in ("aBBcd", "acb", 5)]
    assert [(bool(it.denied_by), bool(it.fault)) for it in rulings] == [(True, False), (False, False), (True, True)]
    assert "neither true nor false" in book_of(("arguments.x", False)).rule_on(*call_of(), {"x": "true"}).fault


ATOMS = [
    *('tool == "search"', "run.asked", "false", "1 / 0 > 0", "has(arguments.a)", '"b" in arguments', "arguments.a"),
    *("arguments.a > 1", 'arguments["b"] == "x"', "size(arguments) > 1", "arguments.b.exists(n, n == 2)"),
    *("[1, 2].all(n, n != arguments.a)", "arguments.exists(k, k == 'c')", "type(arguments.a) == int"),
    *("arguments[tool] == 1", "[1, 2].exists_one(n, n == 1 || arguments.a == n)", "tool in [arguments.b, 'search']"),
]


def any_condition(random, depth=2):
    if not depth or random.random() < 0.3:
        return random.choice(ATOMS)
    form = random.choice(["({} && {})", "({} || {})", "!({})", "({} ? ({}) : {})", "(({}) == ({}))"])
    return form.format(*(any_condition(random, depth - 1) for _ in range(3)))


def plainly(source, variables):
    result = Condition(source).answer(variables)
    return result if isinstance(result, bool) else None


def test_deny_wins_errors_deny_and_foresight_is_never_wrong():
    random, seen = Random(8), set()
    for _ in range(400):
        rules = [(any_condition(random), random.random() < 0.4) for _ in range(random.randint(1, 3))]
        book, (run, tool) = book_of(*rules), call_of(random.choice(["search", "export"]), random.random() < 0.5)
        foreseen = book.foresee(run, tool)
        for _ in range(4):
            names = random.sample(["a", "b", "c", "search"], random.randint(1, 4))
            arguments = {name: random.choice([1, 2, 2.5, "x", True, False, None, [1, 2], {}]) for name in names}
            variables = {"tool": tool.name, "run.asked": run.asked, "arguments": arguments}
            answers = [(when, denies, plainly(when, variables)) for when, denies in rules]
            deniers = [when for when, denies, answer in answers if answer is None or (answer and denies)]
            ruling = book.rule_on(run, tool, arguments)
            if deniers:
                assert getattr(ruling.denied_by, "name", None) in deniers, (rules, arguments)
            else:
                assert ruling.denied_by is foreseen.denied_by is None, (rules, arguments)
                assert sorted(it.name for it in ruling.held_by) == sorted(when for when, _, holds in answers if holds)
            seen.add((bool(deniers), bool(ruling.held_by), bool(foreseen.undecided)))
    assert len(seen) == 6


def test_any_text_is_accepted_or_refused_with_a_place():
    random = Random(8)
    pieces = [*ATOMS, *"()[]{}.,:?!-+'\"\\\né", "&&", "||", " in ", "r", "'''", "//", "1e9", "0x", "has(", ".map(x,"]
    accepted = 0
    for _ in range(3000):
        source = "".join(random.choices(pieces, k=random.randint(1, 6)))
        try:
            Condition(source)
            accepted += 1
        except ConditionError as error:
            assert 0 <= error.at <= len(source)  # noqa: PT017
    assert 50 < accepted < 2000
