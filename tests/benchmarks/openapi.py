"""What importing a large OpenAPI document costs, and how many operations an independent validator accepts.

An import is timed from the API request that brings the document to the end of the test that stores its tools, in a
real web process. The memory is that whole process's peak.
"""

import json
import re
import tempfile
import time
from pathlib import Path

from tests.benchmarks.report import Figure, table
from tests.connectors.upstream.openapi.published import OPERATIONS, STRIPE, content_of
from tests.fakes.rest import FakeRest
from tests.support.processes import Site

ROUNDS = 5


def main():
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site, FakeRest() as rest:
        site.demo().stop()
        web = site.web()
        ada, notion = web.api("ada"), content_of("notion.json").decode()

        def seconds(document, tools):
            began = time.perf_counter()
            given = {"name": "Large", "kind": "openapi", "address": rest.url, "key_format": "none"}
            slug = ada.post("/api/connectors", json=given | {"document": document}).raise_for_status().json()["slug"]
            tested = ada.post(f"/api/connectors/{slug}/test").json()
            took = time.perf_counter() - began
            assert f"found {tools} tools" in tested["message"], tested
            ada.delete(f"/api/connectors/{slug}").raise_for_status()
            return took

        stripe = seconds(content_of(STRIPE).decode(), OPERATIONS[STRIPE] - 1)
        megabytes = max(map(_peak_megabytes, [web.popen.pid, *web.children()]))
        once, tenfold = (min(seconds(_repeated(notion, times), 24 * times) for _ in range(ROUNDS)) for times in (1, 10))
    table(["Import", "Seconds"], [("Stripe", stripe), ("Notion", once), ("Ten times Notion", tenfold)])
    return [
        Figure("Seconds to import Stripe's document", stripe, at_most=5),
        Figure("Peak MB while importing it", megabytes, at_most=400),
        Figure("Ten times Notion's document, over once", tenfold / once, at_most=12),
        _accepted(),
    ]


def _repeated(text, times):
    """Each copy has paths and components of its own, so that nothing is converted once for all of them."""
    whole = json.loads(text)
    whole["paths"] = {}
    whole["components"] = {"securitySchemes": whole["components"]["securitySchemes"]}
    for number in range(times):
        copy = json.loads(re.sub(r'("#/components/\w+/|"operationId": ")', rf"\1n{number}_", text))
        whole["paths"] |= {f"/n{number}{path}": entry for path, entry in copy["paths"].items()}
        for kind in copy["components"].keys() - {"securitySchemes"}:
            renamed = {f"n{number}_{name}": part for name, part in copy["components"][kind].items()}
            whole["components"].setdefault(kind, {}).update(renamed)
    return json.dumps(whole)


def _peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def _accepted():
    from tests.connectors.upstream.openapi.judges import verdicts

    found = {name: verdicts(name) for name in OPERATIONS}
    accepted = {name: sum(not reason for reason in reasons.values()) for name, reasons in found.items()}
    table(["Document", "Operations", "Accepted"], [(name, OPERATIONS[name], accepted[name]) for name in found])
    for name, reasons in found.items():
        for operation in filter(reasons.get, reasons):
            print(f"{name}, {operation}: {reasons[operation]}")
    share = 100 * sum(accepted.values()) / sum(OPERATIONS.values())
    return Figure("Per cent of operations whose requests a validator accepts", share, at_least=100)
