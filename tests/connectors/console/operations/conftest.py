from tests.guarantees.conftest import fake, names

__all__ = ["fake", "names"]
