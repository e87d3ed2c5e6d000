"""`make bench`. Each benchmark's `main` prints its measurements and returns the figures that have a target."""

import argparse
import sys
from importlib import import_module

from tests.benchmarks.report import table

BENCHMARKS = [
    "breakdown",
    "calls",
    "covered",
    "destinations",
    "examples",
    "google",
    "listings",
    "memory",
    "models",
    "neighbours",
    "openapi",
    "pages",
    "record",
    "redaction",
    "rules",
    "scale",
    "search",
    "start",
    "transport",
    "usage",
]

parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Set TEST_DATABASE_URL to measure PostgreSQL.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(BENCHMARKS)} (default: all)")
parser.add_argument("--all-peers", action="store_true", help="install and measure ContextForge and LiteLLM too")
options = parser.parse_args()
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark called {unknown.pop()}")

figures = []
for name in options.names or BENCHMARKS:
    main = import_module(f"tests.benchmarks.{name}").main
    figures += main(options.all_peers) if name == "calls" else main()
table(["Figure", "Measured", "Target", ""], [figure.row() for figure in figures])
sys.exit(not all(figure.met for figure in figures))
