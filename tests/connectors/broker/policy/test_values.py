"""Conditions mean what the CEL specification says, where Python or another engine would answer otherwise."""

import pytest

from connectors.broker.policy.cel.conditions import ArgumentCondition, Condition, UnanswerableError

ARGUMENTS = {"q": "東京", "one": 1, "yes": True, "half": 0.5, "list": [1, 2], "digit": "٣"}


@pytest.mark.parametrize(
    "when",
    [
        "size(arguments.q) == 2 && arguments.q.size() == 2 && size('🐱') == 1",
        "arguments.one == 1.0 && arguments.one != arguments.yes && !(arguments.yes in arguments.list)",
        "-7 / 2 == -3 && -7 % 2 == -1 && int(-1.9) == -1",
        "1.0 / 0.0 > 1e308 && string(arguments.half) == '0.5'",
        "'ÀB'.lowerAscii() == 'Àb' && '\\101\\x41\\u0041' == 'AAA'",
        "!arguments.digit.matches(r'^\\d$') && arguments.q.matches('^..$') && !'a\\n'.matches('^a$')",
        "arguments.absent > 1 || true",
        "[0, 1].exists(n, 1 / n == 1)",
        "timestamp('2026-01-01T01:00:00+01:00') + duration('1h30m') == timestamp('2026-01-01T01:30:00Z')",
    ],
)
def test_holds(when):
    assert Condition(when).answer({"arguments": ARGUMENTS}) is True


@pytest.mark.parametrize(
    "when",
    [
        "9223372036854775807 + arguments.one > 0",
        "arguments.list[-1] == 2",
        "arguments.one + arguments.half > 0",
        "arguments.yes > arguments.one",
        "int(arguments.digit) == 3",
        "arguments.one && true",
        "arguments.q[0] == '東'",
    ],
)
def test_fails(when):
    with pytest.raises(UnanswerableError):
        ArgumentCondition(when).holds(ARGUMENTS)
