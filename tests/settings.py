"""The real settings, on a throw-away data folder. Set TEST_DATABASE_URL to run on PostgreSQL."""

import atexit
import os
import shutil
import tempfile
from typing import Any

_data_dir = tempfile.mkdtemp(prefix="patchbay-test-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("PATCHBAY_") or name in ("REDIS_URL", "EMAIL_URL")]:
    del os.environ[_name]
os.environ.update(PATCHBAY_DATA_DIR=_data_dir, PATCHBAY_DEV="1", DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""))

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, LOGGING  # noqa: E402

if os.environ["DATABASE_URL"]:
    DATABASES["default"]["NAME"] = f"patchbay_test_{os.getpid()}"
else:
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # No test cuts the power.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
ACCOUNT_RATE_LIMITS = False
# Queued tasks stay in memory and never run. A test calls the task itself, or starts a real worker.
CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT, CELERY_BROKER_TRANSPORT_OPTIONS = "memory://localhost", None, {}
_logging: Any = LOGGING
# pytest collects the log. A handler of ours would hold on to the stream of a test that has ended.
_logging["root"]["handlers"] = []
_logging["loggers"]["httpcore"] = {"level": "WARNING"}  # The tests' own client.
