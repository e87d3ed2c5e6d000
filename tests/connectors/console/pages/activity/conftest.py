from tests.connectors.broker.calls.conftest import crm, fake, run

__all__ = ["crm", "fake", "run"]
