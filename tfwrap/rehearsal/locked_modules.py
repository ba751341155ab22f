"""Installing the locked modules in a copy, whether the rehearsal or Terragrunt starts its `init`."""

from tfwrap.base.errors import TfwrapError
from tfwrap.base.world import World
from tfwrap.binaries.modules.fetching import Getter
from tfwrap.binaries.modules.placing import ModuleSite, place_modules
from tfwrap.facts.lock import locked_modules


def hold_copy_to_lock(getter: Getter, site: ModuleSite, lock_folder: str) -> str:
    """Put the locked modules in place, if there are any. Returns an error in the binary's form, or nothing."""
    try:
        if lock := locked_modules(World({}, lock_folder), lock_folder):
            place_modules(getter, site, lock)
    except TfwrapError as error:
        return f"Error: Failed to download module\n\n{error}\n"
    return ""
