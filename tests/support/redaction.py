"""Seeded values that redaction should find, and near misses that it should leave.

Phone numbers are libphonenumber's own examples for each country. IBANs have the layouts of the registry in
python-stdnum, and random contents. The rest is made here from published formats, so it shows only that those formats
are found. Secrets are put together at run time, so that no scanner takes one for real.
"""

import base64
import hashlib
import re
import string
import uuid
from datetime import UTC, datetime

import phonenumbers
from stdnum import iban as ibans
from stdnum import luhn, numdb

PROSE = (
    "Spoke on Tuesday about the renewal. They want 25 more seats from March, and asked whether the discount of 12% "
    "still holds. Legal has the draft, and we expect an answer within two weeks."
)
_LETTERS = string.ascii_letters + string.digits


def _of(rng, alphabet, length):
    return "".join(rng.choices(alphabet, k=length))


def _digits(rng, length):
    return str(rng.randrange(10 ** (length - 1), 10**length))


def _grouped(text, separator, sizes=None):
    rest, sizes = iter(text), sizes or [4] * 9
    return separator.join(filter(None, ("".join(next(rest, "") for _ in range(size)) for size in sizes)))


def secret(rng):
    prefix, alphabet, length = rng.choice(
        [
            ("AKIA", string.ascii_uppercase + "234567", 16),
            ("ghp_", _LETTERS, 36),
            ("github_pat_", _LETTERS + "_", 82),
            ("glpat-", _LETTERS + "-_", 20),
            ("xoxb-", _LETTERS + "-", 50),
            ("sk_live_", _LETTERS, 24),
            ("sk-proj-", _LETTERS + "-_", 80),
            ("AIza", _LETTERS + "-_", 35),
            ("npm_", _LETTERS, 36),
            (f"eyJ{_of(rng, _LETTERS, 30)}.eyJ{_of(rng, _LETTERS, 60)}.", _LETTERS + "-_", 43),
        ]
    )
    return prefix + _of(rng, alphabet, length)


def email(rng):
    name = rng.choice(["ana", "kofi.mensah", "li_wei+crm", "o'neil", "jürgen", f"user{rng.randrange(999)}"])
    return f"{name}@{rng.choice(['acme.example', 'mail.example.co.uk', 'ex-ample.org', 'bücher.example'])}"


def card(rng):
    prefix, length = rng.choice(
        [("4", 16), ("51", 16), ("2221", 16), ("37", 15), ("6011", 16), ("3528", 16), ("62", 19)]
    )
    number = prefix + _digits(rng, length - len(prefix) - 1)
    number += luhn.calc_check_digit(number)
    return _grouped(number, rng.choice(["", " ", "-"]), [4, 6, 5] if length == 15 else None)


def iban(rng):
    _, country, _, about, _ = rng.choice(numdb.get("iban").prefixes)
    alphabets = {"n": string.digits, "a": string.ascii_uppercase, "c": string.digits + string.ascii_uppercase}
    account = "".join(_of(rng, alphabets[kind], int(size)) for size, kind in re.findall(r"(\d+)!(.)", about["bban"]))
    return _grouped(country + ibans.calc_check_digits(f"{country}00{account}") + account, rng.choice(["", " "]))


def ssn(rng, separator="-"):
    return separator.join(
        [f"{rng.randrange(1, 666):03}", f"{rng.randrange(1, 100):02}", f"{rng.randrange(1, 10**4):04}"]
    )


def phones(style, regions=None):
    kinds = (phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE)
    regions = regions or sorted(phonenumbers.SUPPORTED_REGIONS)
    examples = (phonenumbers.example_number_for_type(region, kind) for region in regions for kind in kinds)
    return [phonenumbers.format_number(it, getattr(phonenumbers.PhoneNumberFormat, style)) for it in examples if it]


def to_be_found(rng, count=500):
    """The kind, a name for the set, and its values."""

    def many(make, *more):
        return [make(rng, *more) for _ in range(count)]

    return [
        ("secrets", "ten vendors' formats", many(secret)),
        ("secrets", "no known prefix", many(_of, _LETTERS, 40)),
        ("emails", "six names at four domains", many(email)),
        ("phones", "international", phones("INTERNATIONAL")),
        ("phones", "E.164", phones("E164")),
        (
            "phones",
            "national, US CA GB DE FR AU NL JP",
            phones("NATIONAL", ["US", "CA", "GB", "DE", "FR", "AU", "NL", "JP"]),
        ),
        ("phones", "national, every country", phones("NATIONAL")),
        ("cards", "seven ranges, three spellings", many(card)),
        ("ibans", "every country, two spellings", many(iban)),
        ("ssns", "with hyphens or spaces", [ssn(rng, rng.choice("- ")) for _ in range(count)]),
        ("ssns", "nine bare digits", many(ssn, "")),
    ]


def is_gone(sentence):
    return bool(re.fullmatch(r"See \[redacted \w+\] for that\.", sentence))


def _moment(rng):
    moment = datetime.fromtimestamp(rng.randrange(10**9, 2 * 10**9), UTC)
    return moment.strftime(
        rng.choice(["%FT%T+01:00", "%F %T", "%d.%m.%Y %H:%M", "%m/%d/%Y", "%Y%m%d%H%M%S", "%d-%m-%y %H"])
    )


def _mistyped(rng, make):
    value = make(rng)
    at = rng.choice([at for at, it in enumerate(value) if it.isdigit() and at > 1])
    return f"{value[:at]}{(int(value[at]) + rng.randrange(1, 10)) % 10}{value[at + 1 :]}"


NEAR_MISSES = {
    "order numbers": lambda rng: rng.choice(
        [
            f"{_digits(rng, 3)}-{_digits(rng, 7)}-{_digits(rng, 7)}",
            f"ORD-2026-{_digits(rng, 6)}",
            f"#{_digits(rng, 10)}",
        ]
    ),
    "order numbers written 3-3-4": lambda rng: _grouped(_digits(rng, 10), "-", [3, 3, 4]),
    "order numbers written 3-2-4": lambda rng: _grouped(_digits(rng, 9), "-", [3, 2, 4]),
    "ids of 16 digits": lambda rng: _digits(rng, 16),
    "ids of 19 digits": lambda rng: _digits(rng, 19),
    "dates and times": _moment,
    "Unix times": lambda rng: str(
        rng.randrange(10**9, 2 * 10**9) * 10 ** rng.choice([0, 3, 6, 9]) + rng.randrange(1000)
    ),
    "hashes": lambda rng: hashlib.new(rng.choice(["md5", "sha1", "sha256"]), rng.randbytes(8)).hexdigest(),
    "UUIDs": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "base64": lambda rng: base64.b64encode(rng.randbytes(90)).decode(),
    "amounts and coordinates": lambda rng: rng.choice(
        [f"{rng.uniform(-180, 180):+.7f}", f"{rng.uniform(0, 1e9):,.2f}", str(rng.random())]
    ),
    "IP addresses and versions": lambda rng: rng.choice(
        [".".join(str(rng.randrange(256)) for _ in range(4)), f"react@{rng.randrange(20)}.2.0", "logo@2x.png"]
    ),
    "cards with a wrong digit": lambda rng: _mistyped(rng, card),
    "IBANs with a wrong digit": lambda rng: _mistyped(rng, iban),
}
