"""The documents that vendors have published, as they lie in the shared data."""

import gzip
from functools import cache

from tests.connectors.upstream.openapi.support import Api
from tests.support.needs import shared_data

OPERATIONS = {
    "petstore-3.0.yaml": 19,
    "petstore-2.0.json": 3,
    "tictactoe-3.1.yaml": 3,
    "webhook-3.1.yaml": 0,
    "notion.json": 24,
    "slack-2.0.json.gz": 174,
    "twilio-api-v2010.yaml.gz": 197,
    "stripe.json.gz": 417,
}
STRIPE = "stripe.json.gz"


def content_of(name):
    content = shared_data(f"openapi/{name}").read_bytes()
    return gzip.decompress(content) if name.endswith(".gz") else content


@cache
def imported(name):
    return Api(content_of(name))


@cache
def connectors_for(name):
    """Stripe takes files at a host of their own, which makes a second connector."""
    if name != STRIPE:
        return [imported(name)]
    return [imported(name), Api(content_of(name), address="https://files.stripe.com", picked=["PostFiles"])]
