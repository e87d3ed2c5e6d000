from tests.support.managing import admin, server  # noqa: F401
