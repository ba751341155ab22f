"""`.terraform-version` and `.opentofu-version`, which hold one value."""

import os
from collections.abc import Iterator

from tfwrap.facts.pin_formats import PinSearch, PinValues, read_one_value


def find(search: PinSearch, folder: str) -> Iterator[PinValues | None]:
    yield read_one_value(search.world, os.path.join(folder, search.tool.pin_file))
