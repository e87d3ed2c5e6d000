import base64
import json
import random

import pytest

from connectors.registry.redaction import redactor as engine
from connectors.registry.redaction.options import clean_redact
from connectors.registry.redaction.redactor import KINDS, CannotRedact, Redaction, redactor_for
from connectors.registry.redaction.results import counted, redact_message, redact_result
from tests.support import redaction as samples

FIELDS = ["Salary", "date of birth", "Gehälter"]
EVERYTHING = {"kinds": list(KINDS), "fields": FIELDS, "patterns": [r"^EMP-\d+$", r"Project \w+.*", r"77\d77"]}
KEY_BLOCK = "-----{} RSA PRIVATE KEY-----"


def redacted(text, setting=EVERYTHING):
    return Redaction(redactor_for(setting)).text(text)


# Each «part» is taken out, and all else stays.
TEXTS = f"""
Mail «bob.o'brien+x@ex-ample.co.uk». Or ?to=«bob%40x.example»&a=1 or <«ana@x.example»>
logo@2x.png react@18.2.0 @mention
Call «+44 (0)20 7946 0958» 12 times, «(415) 555-2671», «020 7946 0958»; «0044 20 7946 0958» or tel: «4155552671»
«+49\u00a030\u00a0123456» and «415\u2011555\u20112671» but not 4155552671, +48.8566140 or 2024-01-02 10:11:12
«4111 1111 1111 1111» 123 and «378282246310005», 2024 «4111-1111-1111-1111» but not 4111111111111112
«BE68 5390 0754 7034» from «de89370400440532013000» but not DE88370400440532013000
«536-90-4399» and SSN «536904399» but not 536904399 or 000-90-4399
postgres://app:«s3cret»@localhost/db Bearer «abcDEF123456789x» Basic authentication DB_PASSWORD=«abcdef» x
{{"clientSecret": "«abcdef»", "nextPageToken": "abcdefghijk", "password": {{"type": "string"}}, "max_tokens": 12345}}
A «{KEY_BLOCK.format("BEGIN")}¶MIIB+a/b¶c==¶{KEY_BLOCK.format("END")}» B
**Salary:** «5,000 EUR», age: 3¶base_salary: 4¶DATE-OF-BIRTH = «1 May 1990»
salary:«¶  base: 5¶  bonus: 6»¶name: x
<salary c='e'>«5»</salary> ?salary=«5»&x=1 {{'dateOfBirth': '«x»', 'a': 'x\\n«bob@x.example»'}}
name,Salary,team¶"Li, Wei","«5,000»",a¶Ana,«6»,b¶ ¶Kofi,«7»,c¶¶Then, this stays
"name","salary"¶"Ana","«5»"
salary¶«5»¶«6»¶¶The salary¶stays
| Name | Salary |¶|---|---:|¶| Ana | «5 000» |¶¶| Salary | Name |¶|---|---|¶| «6» | Li |
{{"columns": ["name", "salary"], "rows": [["Ana", "«5»"], [{{"a": [1]}}, "«6»"], []], "more": [["x", "y"]]}}
[{{"name": "salary", "value": "«7»"}}, {{"required": ["salary", "name"], "salary": null, "note": "salary: ", "b": 1}}]
A 5" disk, then ```json {{"a": "«bob\\u0040x.example»", "Geh\\u00e4lter": "«5»"}}```
{{" Salary ": "«5»", "salary:": "«6»", "_salary_": "«7»", "note": "salary:", "salaryBand": "B"}}
{{"cut": "off", "salary": "«50»
{{"id": "«EMP-12»", "other": "no EMP-12", "p": "see «Project X now»", "next": 1}}
[INFO] «Project X [ok]»
"""


@pytest.mark.parametrize("marked", TEXTS.strip().split("\n"))
def test_what_is_found_in_a_text(marked):
    marked = marked.replace("¶", "\n")
    kept = [part.rpartition("»")[2] for part in marked.split("«")]
    assert engine.MARK.split(redacted(marked.replace("«", "").replace("»", ""))) == kept


def test_numbers_keys_and_json_in_json_stay_json_and_all_else_keeps_its_spelling():
    inner = json.dumps({"salary": {"a": [1, "]"]}, "card": 4111111111111111, "t": "hi\nbob@x.example"})
    text = f'{{"a@x.example": 1.10, "b@x.example": [177177.5, -77277, 1e400],\n "in": {json.dumps(inner)}}}'
    result, counts = counted(text, redactor_for(EVERYTHING), Redaction.text)
    assert result.startswith(
        '{"[redacted email 1]": 1.10, "[redacted email 2]": ["[redacted]", "[redacted]", 1e400],\n'
    )
    nested = json.loads(json.loads(result)["in"])
    assert nested == {"salary": "[redacted]", "card": "[redacted card]", "t": "hi\n[redacted email]"}
    assert counts == {"emails": 3, "patterns": 2, "fields": 1, "cards": 1}


def test_any_json_stays_json_and_loses_its_markers():
    rng = random.Random(3)
    noise = [
        '"',
        "\\",
        "\n",
        "é",
        "😀",
        "\ud83d",
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        "'",
        " ",
        "\\n",
        "salary",
        "salary: ",
        "7",
    ]
    noise += [
        "<salary>",
        "</salary>",
        "token=",
        "password",
        "Project x",
        "://a:",
        "@",
        "\0",
        "[redacted]",
        "|",
        "77177",
    ]

    def words():
        return "".join(rng.choices(noise, k=rng.randrange(5)))

    def value(depth):
        makers = [words, words, rng.random, lambda: rng.choice([None, True, -77177, 4111111111111111, 1e-77])]
        makers.append(lambda: f"{words()} marker@x.example {words()}")
        if depth:
            makers += [
                lambda: [value(depth - 1) for _ in range(rng.randrange(4))],
                lambda: {words(): value(depth - 1) for _ in range(rng.randrange(4))},
                lambda: {rng.choice(["SALARY", "dateOfBirth", "gehälter"]): ["marker", value(depth - 1)], "z": 1},
                lambda: written([value(depth - 1)]),
            ] * 2
        return rng.choice(makers)()

    def written(it):
        return json.dumps(it, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1]))

    greedy = {**EVERYTHING, "patterns": [r'[,:"].{1,9}', r"\d\W+", r"(?s)e.{3}"]}
    for _ in range(1500):
        text = written([value(3)])
        for setting in (EVERYTHING, greedy):
            result = redacted(text, setting)
            assert isinstance(json.loads(result), list), text
            assert "marker" not in result, text


def test_each_published_format_is_found_whole_and_near_misses_are_left():
    rng = random.Random(4)
    for kind, name, values in samples.to_be_found(rng, 100):
        if name not in ("no known prefix", "national, every country", "nine bare digits"):
            missed = [it for it in values if not samples.is_gone(redacted(f"See {it} for that.", {"kinds": [kind]}))]
            assert missed == [], name
    for name in ("order numbers", "dates and times", "Unix times", "hashes", "UUIDs", "amounts and coordinates"):
        text = ", ".join(samples.NEAR_MISSES[name](rng) for _ in range(200))
        assert redacted(text, {"kinds": list(KINDS)}) == text, name


def test_the_protocol_keeps_its_shape_and_files_are_owned_up_to():
    def file(media_type, content):
        return {
            "type": "resource",
            "resource": {"uri": "a:b", "mimeType": media_type, "blob": base64.b64encode(content).decode()},
        }

    redactor = redactor_for(
        {"kinds": ["emails"], "fields": ["text", "type", "name", "content"], "patterns": [r"image\d*\b"]}
    )
    image, pdf = {"type": "image", "mimeType": "image/png", "data": "image123"}, file("application/pdf", b"%PDF")
    link = {"type": "resource_link", "name": "Card", "uri": "mailto:a@x.example"}
    result = {
        "content": [image, pdf, link, file("text/csv", b"\xff a@x.example")],
        "_meta": {"name": 1},
        "x": "a@x.example",
    }
    after, counts = counted(result, redactor, redact_result)
    *blocks, note = after["content"]
    assert blocks == [
        image,
        pdf,
        {**link, "uri": "mailto:%5Bredacted%20email%5D"},
        file("text/csv", b"\xff [redacted email]"),
    ]
    assert "2 passed without redaction" in note["text"]
    assert (after["_meta"], after["x"]) == ({"name": "[redacted]"}, "[redacted email]")
    assert counts == {"emails": 3, "fields": 1, "unchecked": 2}
    assert counted(after, redactor, redact_result) == (after, {"unchecked": 2})


def test_a_question_may_ask_for_a_field_but_not_show_it():
    asked = {
        "salary": {"type": "number", "default": 5},
        "to": {"type": "string", "title": "Not a@x.example", "default": "x"},
    }
    question = {"mode": "form", "message": "Hi", "requestedSchema": {"type": "object", "properties": asked}}
    after, _ = counted(question, redactor_for(EVERYTHING), redact_message)
    assert after["requestedSchema"]["properties"] == {
        "salary": {"type": "number"},
        "to": {"type": "string", "title": "Not [redacted email]", "default": "x"},
    }


def test_a_pattern_that_reads_the_text_again_and_again_is_stopped():
    with pytest.raises(CannotRedact, match="too long"):
        redacted("a" * 100_000, {"patterns": ["a.*b|a"]})


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"kinds": ["names"]}, "not a kind"),
        ({"fields": ["__"]}, "not a field's name"),
        ({"fields": ["employee.salary"]}, "looks like a path"),
        ({"patterns": ["(a"]}, "missing \\)"),
        ({"patterns": ["(?<=a)b"]}, "no look-around"),
        ({"patterns": ["a*"]}, "matches empty text"),
        ({"patterns": [r"\pL{100}"]}, "too large"),
        ({"patterns": ["a\0"]}, "control character"),
    ],
)
def test_a_bad_setting_is_refused(setting, said):
    with pytest.raises(ValueError, match=said):
        clean_redact(setting)


def test_a_setting_has_one_spelling():
    typed = {
        "kinds": [" Emails", "secrets", "emails"],
        "fields": ["\ufeffsalary, Salary ", '"dob"', ""],
        "patterns": [],
    }
    assert clean_redact(typed) == {"kinds": ["secrets", "emails"], "fields": ["salary", "dob"]}
    assert clean_redact(None) == clean_redact({"kinds": []}) == {}


@pytest.mark.parametrize(
    "written",
    [
        "<hr:Salary>98765</hr:Salary><hr:Team>Sales</hr:Team>",
        "Salary     : 98765\nTeam       : Sales",
        "`salary`: 98765\n`team`: Sales",
        " team  | salary\n-------+--------\n Sales |  98765\n Sales |  98765\n(2 rows)",
        "+--------+-------+\n| salary | team  |\n+--------+-------+\n|  98765 | Sales |\n+--------+-------+\n",
        "┌───────┬────────┐\n│ team  │ salary │\n├───────┼────────┤\n│ Sales │  98765 │\n└───────┴────────┘\n",
        "password     = ab98765\nteam         = Sales",
        "<wsse:Password>ab98765</wsse:Password>Sales",
        "db_password: correct horse 98765\nteam: Sales",
        "Password: ab98765 Team: Sales",
        '{"Authorization": "token 98765abcdef0123", "team": "Sales"}',
    ],
)
def test_values_are_found_as_shells_and_other_programs_print_them(written):
    redactor = redactor_for({"kinds": ["secrets"], "fields": ["salary"]})
    for text in (written, written.replace("\n", "\r\n"), json.dumps({"output": written})):
        redacted = Redaction(redactor).text(text)
        assert ("98765" in redacted, redacted.count("Sales")) == (False, written.count("Sales"))
