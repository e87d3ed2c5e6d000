"""The processor time that twenty rules add to a call: all that the call path asks of the rulebook, for one call."""

import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace as Facts

import django

from tests.benchmarks.report import Figure, table

CALLS, TARGET_MS = 2000, 0.5
# None of them holds, so none ends the work early. Twelve need this call's arguments.
CONDITIONS = [
    *(f'tool == "export_{n}" && !("Finance" in person.teams)' for n in range(4)),
    *('!run.asked && kind != "read"', 'kind == "destructive" && !("finance" in person.roles)'),
    *('connector == "payroll" && !person.admin', 'risk == "critical" && !person.email.endsWith("@acme.example")'),
    *(f"has(arguments.discount) && arguments.discount > {20 + n}" for n in range(5)),
    *(f'agent == "sales" && has(arguments.note) && arguments.note.contains("secret {n}")' for n in range(4)),
    'tool == "update" && !arguments.to.all(to, to.lowerAscii().endsWith("@acme.example"))',
    "has(arguments.to) && size(arguments.to) > 10",
    'has(arguments.note) && arguments.note.matches("[0-9]{3}-[0-9]{2}-[0-9]{4}")',
]


def main():
    # A process of its own, since loading the tests' settings changes the environment.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure).result()


def _measure():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from connectors.broker.policy.cel.conditions import Condition
    from connectors.broker.policy.rulebook import CompiledRule, Rulebook
    from connectors.broker.policy.verdicts import NO_RULING, Cited

    entries = [CompiledRule(Cited(str(n), when, n % 2 == 0), Condition(when)) for n, when in enumerate(CONDITIONS)]
    book = Rulebook(entries, {"sales": "Sales"})
    tool = Facts(name="update", kind="write", risk="medium", connector=Facts(slug="crm"), overlaps=())

    def ms(number, email):
        person = Facts(email=email, team_ids={"sales"}, roles={"sales"}, admin=False)
        run = Facts(asked=True, person=person, agent=Facts(slug="sales"))
        arguments = {"discount": number % 20, "note": f"Call back about {number}", "to": [email, "ben@acme.example"]}
        began = time.process_time()
        ruling = book.rule_on(run, tool, arguments, quickly=True)
        spent = time.process_time() - began
        assert ruling == NO_RULING
        return 1000 * spent

    times = {
        "a person's later calls of a tool": [ms(n, "alice@acme.example") for n in range(CALLS)],
        "their first call of it": [ms(n, f"person{n}@acme.example") for n in range(CALLS)],
    }
    rows = [[name, statistics.median(it), statistics.quantiles(it, n=20)[-1]] for name, it in times.items()]
    table([f"{len(CONDITIONS)} rules, processor ms", "Median", "95th"], rows)
    return [Figure(f"Twenty rules add (ms): {name}", median, at_most=TARGET_MS) for name, median, _ in rows]
