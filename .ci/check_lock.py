"""Fails when a lock file names a private mirror, from which nobody else could install."""

import re
import sys
from pathlib import Path

PUBLIC_HOSTS = {"pypi.org", "files.pythonhosted.org"}

for lock in ("uv.lock", "docs/examples/uv.lock"):
    if private := set(re.findall(r'"\w[\w+]*://([^/"]*)', Path(lock).read_text())) - PUBLIC_HOSTS:
        sys.exit(f"{lock} names hosts that are not public: {', '.join(sorted(private))}")
