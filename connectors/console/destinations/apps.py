from importlib import import_module

from django.apps import AppConfig


class DestinationsConfig(AppConfig):
    name = "connectors.console.destinations"

    def ready(self) -> None:
        import_module("connectors.console.destinations.receivers")
