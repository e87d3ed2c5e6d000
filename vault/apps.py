from django.apps import AppConfig
from django.conf import settings


class VaultConfig(AppConfig):
    name = "vault"

    def ready(self) -> None:
        from vault import installation, receivers  # noqa: F401

        installation.use(settings.FIRST_GENERATION)
