"""The backend that the binary would use now: its block, and what the user's own `init` was given beside it."""

from collections.abc import Mapping
from typing import Any

from tfwrap.facts.backends.record import BackendRecord
from tfwrap.language.blocks import Block

# The settings, of any backend, that say where a state is. The others say how to reach it.
_LOCATING = frozenset(
    "address bucket conn_str container_name datacenter endpoint endpoints key namespace organization path prefix "
    "schema_name secret_suffix storage_account_name table_name workspace_dir workspace_key_prefix".split()
)


def settings_beside_block(record: BackendRecord, storage: Block | None) -> dict[str, Any]:
    """Return the recorded settings that the block lacks, or gives another value.

    They came from -backend-config, unless the block has been edited since. The record itself cannot be reused:
    another release may not decode it, or may try to migrate the state.
    """
    if storage is None:
        return {}
    added = {}
    for name, value in _without_nulls(record.settings_for(storage.name)).items():
        written = storage.literal(name)
        if name not in storage.written or (isinstance(written, str | bool) and _differs(value, written)):
            added[name] = value
    return added


def _differs(recorded: Any, written: str | bool) -> bool:
    return type(recorded) is type(written) and recorded != written


def lost_locations(added: Mapping[str, Any], storage: Block | None) -> list[str]:
    """Of a record that is out of date, name the settings without which the block may name another state."""
    written = storage.written if storage else ()
    return sorted(name for name in _LOCATING.intersection(added) if name not in written)


def names_another_state(record: BackendRecord, added: Mapping[str, Any], storage: Block | None) -> bool:
    """True if the block, as edited, keeps the state elsewhere than the record says."""
    if not record.type:
        return False
    return storage is None or storage.name != record.type or not _LOCATING.isdisjoint(added)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if isinstance(value, dict):
        return {name: _without_nulls(member) for name, member in value.items() if member not in (None, [])}
    return value
