"""What a plan tells of the state that it started from, with no further run of the binary."""

import json
import zipfile
from typing import Any, NamedTuple

from tfwrap.facts.invocation import Invocation
from tfwrap.objects.provider_source import ProviderSource, stored_source
from tfwrap.rehearsal.diagnostics import events

# For each stored type, the schema versions, of objects and of their identities, in which `apply` would write it.
Schemas = dict[tuple[ProviderSource, str], tuple[int, int]]
_SELECTING_FLAGS = ("target", "target-file", "exclude", "exclude-file")


class StoredState(NamedTuple):
    schemas: Schemas
    has_objects: bool  # a managed object or an output


def read_stored_state(plan_path: str) -> StoredState | None:
    """Read the states in a saved plan. None if the plan is encrypted."""
    try:
        with zipfile.ZipFile(plan_path) as archive:
            refreshed = json.loads(archive.read("tfstate"))
            # The refreshed state also has the outputs that the plan worked out, and what it would import.
            is_original_kept = "tfstate-prev" in archive.namelist()
            original = json.loads(archive.read("tfstate-prev")) if is_original_kept else refreshed
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return None
    has_own_outputs = original.get("outputs") and (is_original_kept or original.get("serial"))
    return StoredState(_schemas(refreshed), bool(_managed(original) or has_own_outputs))


def _managed(state: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for each in state.get("resources") or () if each.get("mode") == "managed" and each.get("instances")]


def _schemas(state: dict[str, Any]) -> Schemas:
    schemas = {}
    for resource in _managed(state):
        if source := stored_source(resource.get("provider", "")):
            first = resource["instances"][0]
            versions = first.get("schema_version", 0), first.get("identity_schema_version", 0)
            schemas[source.short, resource["type"]] = versions
    return schemas


def printed_objects(text: str, invocation: Invocation) -> bool | None:
    """Tell from the messages of `plan -json` whether the state has a managed object or an output.

    None if they name none, and the flags kept the plan from looking at every object.
    """
    imported = {_address(each["change"]) for each in events(text, "planned_change") if "importing" in each["change"]}
    for event in events(text, "refresh_start", "planned_change", "outputs"):
        if event["type"] == "outputs":
            is_stored = any(output.get("action") != "create" for output in event["outputs"].values())
        else:
            subject = event.get("hook") or event["change"]
            is_data = subject["resource"]["resource"].startswith(("data.", "ephemeral."))
            is_stored = not is_data and subject.get("action") != "create" and _address(subject) not in imported
        if is_stored:
            return True
    is_narrowed = invocation.disabled("refresh") or any(flag.name in _SELECTING_FLAGS for flag in invocation.flags)
    return None if is_narrowed or not any(events(text, "change_summary")) else False


def _address(subject: dict[str, Any]) -> str:
    return str(subject["resource"]["addr"])
