"""Following the tour that the demo prints."""

import json
import os
import re
import subprocess


def paste(demo, which):
    """The replies to the printed commands, each run by bash."""
    lines = re.findall(r"(?m)^ *curl .*$", demo.output)[which]
    environment = {"PATH": os.environ["PATH"]}
    return [json.loads(subprocess.check_output(["bash", "-c", line], env=environment, timeout=60)) for line in lines]
