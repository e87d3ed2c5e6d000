import os
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
_django = get_asgi_application()

# These import models, so Django must be set up first.
from config.health import HealthChecks  # noqa: E402
from config.monitoring.requests import Observed  # noqa: E402
from config.monitoring.scrape import Scrapes  # noqa: E402
from config.router import Router  # noqa: E402

_served: Any = HealthChecks(Scrapes(Router(_django)))
if settings.TRACES_URL:
    from config.monitoring.traces import Traced

    _served = Traced(_served, settings.TRACES_URL)
application = Observed(_served)
