from importlib import import_module

from django.apps import AppConfig


class BrokerConfig(AppConfig):
    name = "connectors.broker"

    def ready(self) -> None:
        import_module("connectors.broker.receivers")
        import_module("connectors.broker.access_requests.receivers")
