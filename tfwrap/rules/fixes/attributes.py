"""Fixing a place that reads an attribute, where the trigger key `reads` found it."""

import re

from tfwrap.language.edits import Edit
from tfwrap.rules.fixes import actions
from tfwrap.rules.fixes.site import FixSite, NoFix
from tfwrap.rules.rule import Read

_CHANGING_THE_VALUE = ("replace", "rewrite")
_OLDER_SPLAT = re.compile(rb"\.\s*\*\s*\.\s*\Z")


def edit_read(site: FixSite, read: Read) -> list[Edit]:
    """Rename the attribute, or rewrite the steps from its name on. No other action suits a read."""
    node = site.node
    if read.resource.overrides:
        raise NoFix("an override file changes the resource")
    if "rewrite" in site.fix and "rename" not in site.fix:
        if _OLDER_SPLAT.search(site.source, site.argument.value_start, node.at):
            raise NoFix("after `.*`, an index applies to the whole list")
        return actions.rewrite(site)
    new_name = site.fix.get("rename", {}).get(read.attribute)
    keeps_value = read.is_ignored or not any(key in site.fix for key in _CHANGING_THE_VALUE)
    if new_name is None or not keeps_value:
        raise NoFix(f"this names `{read.attribute}`, and no attribute of the new form has the same value")
    old_name = read.attribute.encode()
    if not site.source.startswith(old_name, node.at):
        raise NoFix("it is not written in the form that the fix knows")
    return [Edit(node.at, node.at + len(old_name), new_name.encode())]
