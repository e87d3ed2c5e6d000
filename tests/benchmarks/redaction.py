"""What redaction costs a result, and what each kind finds and wrongly finds.

The values come from `tests.support.redaction`, which says how they are made. Real API documents, where
../shared/data has them, show what is found in text that was not written for this.
"""

import asyncio
import gzip
import json
import random
import statistics
import time
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from connectors.registry.redaction.redactor import KINDS, Redaction, redactor_for
from connectors.registry.redaction.results import counted, redact_result
from tests.benchmarks.neighbours.stage import connect
from tests.benchmarks.report import Figure, table
from tests.fakes.mcp import FakeMcp, tool
from tests.support import redaction as samples
from tests.support.processes import Site

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
DOCUMENTS = ("openapi/*", "mcp-tools/*", "google-discovery/*")
TARGET_MS, TARGET_GROWTH = 2.0, 12.0


def main():
    figures = [*_speed(), *_whole_calls()]
    _accuracy()
    return figures


def _records(rng):
    """A page of leads, as text and again as structured content: an email and a phone in each, among near misses."""
    near = {name: partial(make, rng) for name, make in samples.NEAR_MISSES.items()}
    while True:
        yield {
            "id": near["UUIDs"](),
            "name": rng.choice(["Ana Müller", "Kofi Mensah", "Li Wei"]),
            "email": samples.email(rng),
            "phone": f"+1 415 555 {rng.randrange(10_000):04}",
            "order": near["order numbers"](),
            "updated": near["dates and times"](),
            "revision": near["hashes"](),
            "amount": rng.randrange(10**7) / 100,
            "stage": rng.choice(["open", "won", "lost"]),
            "note": samples.PROSE + (f"\nPaid with {samples.card(rng)}." if rng.random() < 0.1 else ""),
        }


def _filled(pieces, size):
    taken, total = [], 0
    while total < size:
        taken.append(next(pieces))
        total += len(json.dumps(taken[-1]))
    return taken


def _result(shape, size):
    rng = random.Random(1)
    if shape == "records":
        data = {"leads": _filled(_records(rng), size)}
        return {"content": [{"type": "text", "text": json.dumps(data)}], "structuredContent": data}
    lines = {
        "prose": lambda: (
            f"{samples.PROSE} Ask {samples.email(rng)} about {samples.NEAR_MISSES['order numbers'](rng)}.\n"
        ),
        "a table of numbers": lambda: ",".join(str(rng.randrange(10 ** rng.randrange(2, 12))) for _ in range(8)) + "\n",
        "digits in fours": lambda: f"{rng.randrange(10_000):04} ",
        "one run of digits": lambda: str(rng.randrange(10**30)),
    }
    return {"content": [{"type": "text", "text": "".join(_filled(iter(lines[shape], None), size))}]}


def _speed():
    redactor = redactor_for({"kinds": list(KINDS)})

    async def ms(result):
        """As the call path does it for a small result: on a thread, whose cost is counted too."""
        began = time.process_time()
        await asyncio.to_thread(counted, result, redactor, redact_result)
        return 1000 * (time.process_time() - began)

    async def measure(shape):
        small, large = _result(shape, 10_000), _result(shape, 100_000)
        pairs = [(statistics.median([await ms(small) for _ in range(5)]), await ms(large)) for _ in range(15)]
        found = sum(counted(small, redactor, redact_result)[1].values())
        one, ten = map(statistics.median, zip(*pairs, strict=True))
        return [shape, found, one, ten, ten / one]

    shapes = ("records", "prose", "a table of numbers", "digits in fours", "one run of digits")
    rows = [asyncio.run(measure(shape)) for shape in shapes]
    table(["Every kind on, processor ms", "Found in 10 KB", "10 KB", "100 KB", "Growth"], rows)
    return [
        *(Figure(f"Redacting 10 KB adds (ms): {row[0]}", row[2], at_most=TARGET_MS) for row in rows[:2]),
        *(Figure(f"Redacting ten times as much: {row[0]}", row[4], at_most=TARGET_GROWTH) for row in rows),
    ]


def _whole_calls():
    """One server behind two connectors, called in turn, so that whatever else the machine does falls on both."""
    shapes, rows = ("records", "prose"), []
    results, tools = {shape: _result(shape, 10_000) for shape in shapes}, list(map(tool, shapes))
    handlers = {shape: lambda call, result=result: result for shape, result in results.items()}
    with TemporaryDirectory() as folder, Site(folder) as site, FakeMcp(tools, handlers=handlers) as fake:
        demo = site.demo()
        for name, redact in (("plain", {}), ("redacting", {"kinds": list(KINDS)})):
            connect(demo.api("ada"), name, fake.url, shapes, ["sales-assistant"], redact=redact)
        run = demo.api("alice").post("/api/runs", json={"agent": "sales-assistant"}).json()
        agent, [web] = demo.client(run["token"]), demo.children("web")

        def ms(name, shape):
            """Its wall time, and the web process's processor time."""
            began, used = time.perf_counter(), _processor_seconds(web)
            reply = agent.post(f"/api/runs/{run['id']}/calls", json={"tool": f"conn.{name}.{shape}", "arguments": {}})
            wall = time.perf_counter() - began
            assert ("[redacted email]" in reply.raise_for_status().text) == (name == "redacting")
            time.sleep(0.01)  # A read's outcome is written after its reply.
            return 1000 * wall, 1000 * (_processor_seconds(web) - used)

        for shape in shapes:
            times = [(*ms("plain", shape), *ms("redacting", shape)) for _ in range(120)][20:]
            wall, used, redacting_wall, redacting_used = map(statistics.median, zip(*times, strict=True))
            rows.append([shape, wall, redacting_wall - wall, used, redacting_used - used])
    table(["A whole call of 10 KB, ms", "Nothing set", "Every kind adds", "Processor, nothing set", "Adds"], rows)
    return [Figure(f"Redacting adds to a whole call (ms): {row[0]}", row[2], at_most=TARGET_MS) for row in rows]


def _processor_seconds(pid):
    return sum(int(it.read_text().split()[0]) for it in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def _accuracy():
    rng = random.Random(2)
    alone = {kind: redactor_for({"kinds": [kind]}) for kind in KINDS}

    def redacted(kind, value):
        return Redaction(alone[kind]).text(f"See {value} for that.")

    rows = []
    for kind, name, values in samples.to_be_found(rng):
        whole = sum(samples.is_gone(redacted(kind, value)) for value in values)
        rows.append([f"{kind}: {name}", len(values), whole, f"{whole / len(values):.0%}"])
    table(["In a sentence, with no label", "Values", "Found whole", ""], rows)

    rows = []
    for name, make in samples.NEAR_MISSES.items():
        values = [make(rng) for _ in range(1000)]
        rows.append([name, *(sum("[redacted" in redacted(kind, it) for it in values) for kind in KINDS)])
    table(["Wrongly found, of 1,000", *KINDS], rows)

    rows = []
    for pattern in DOCUMENTS:
        found, size = Counter(), 0
        for path in sorted(DATA.glob(pattern)):
            text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
            found.update(counted(text, redactor_for({"kinds": list(KINDS)}), Redaction.text)[1])
            size += len(text)
        rows.append([pattern, size / 1e6, *(found[kind] for kind in KINDS)])
    table(["Found in real documents, examples included", "MB", *KINDS], rows)
