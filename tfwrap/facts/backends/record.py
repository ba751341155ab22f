"""The backend that the last `init` started, as it recorded it in `.terraform/terraform.tfstate`."""

import os
from typing import Any, NamedTuple

from tfwrap.base.world import World


class BackendRecord(NamedTuple):
    type: str  # empty if no backend was started
    config: dict[str, Any]  # every argument that the release had, even unset ones, and what -backend-config gave
    hash: int | None  # of the block, by which the binary notices an edit

    def settings_for(self, backend: str) -> dict[str, Any]:
        """Return the settings, or none if the record is of another type of backend."""
        return self.config if self.type == backend else {}


def record_path(data_folder: str) -> str:
    return os.path.join(data_folder, "terraform.tfstate")


def read_backend_record(world: World, data_folder: str) -> BackendRecord | None:
    """Return None if the file is there but cannot be read."""
    try:
        content = world.read(record_path(data_folder))
        if not content:
            return BackendRecord("", {}, None)
        import json

        document = json.loads(content)
    except (OSError, ValueError, RecursionError):
        return None
    match document:
        case {"backend": {"type": str(type_), "config": dict() | None as config} as backend}:
            return BackendRecord(type_, config or {}, backend.get("hash"))
        case dict() if not document.get("backend"):
            return BackendRecord("", {}, None)
    return None
