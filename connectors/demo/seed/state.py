"""What the demo keeps in its data folder between starts, besides the database."""

import json
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings


@dataclass
class Memory:
    password: str = ""
    fake_urls: list[str] = field(default_factory=list)
    """Where connectors may expect the fake CRM, latest last."""
    leads: list[dict[str, Any]] | None = None
    tools_changed: bool = False
    google_grants: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The sample Google's refresh tokens."""
    model_urls: list[str] = field(default_factory=list)
    """Every address that the demo has given its sample model."""

    @classmethod
    def load(cls) -> "Memory":
        return cls(**json.loads(_path().read_text())) if _path().exists() else cls()

    def save(self) -> None:
        write_privately(_path(), asdict(self))


def write_privately(path: Path, content: Any) -> None:
    """As JSON, with mode 0600. A reader finds the whole file or none."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".patchbay-") as folder:
        draft = Path(folder) / "draft"
        draft.touch(0o600)
        draft.write_text(json.dumps(content, indent=2) + "\n")
        draft.replace(path)


def _path() -> Path:
    return settings.DATA_DIR / "demo-state.json"
