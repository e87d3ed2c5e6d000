from importlib import import_module

from django.apps import apps
from django.contrib.admin.apps import SimpleAdminConfig
from django.utils.module_loading import module_has_submodule

OUR_PACKAGES = ("people", "vault", "connectors")


class OperatorAdminConfig(SimpleAdminConfig):
    default_site = "people.admin_site.site.OperatorSite"

    def ready(self) -> None:
        """Loads only our own admin modules: those of libraries show password hashes and MFA secrets."""
        super().ready()
        for app in apps.get_app_configs():
            if app.name.partition(".")[0] in OUR_PACKAGES and module_has_submodule(app.module, "admin"):
                import_module(f"{app.name}.admin")
