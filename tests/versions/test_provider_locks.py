import itertools

import pytest

from tfwrap.objects.provider_lock import ProviderLock
from tfwrap.objects.provider_source import parse_provider_source
from tfwrap.versions.provider_locks import edited_lock

HEADER = '# This file is maintained automatically by "terraform init".\n# Manual edits may be lost in future updates.\n'
SETS = [set(names) for size in (1, 2, 3) for names in itertools.combinations("abc", size)]


def block(name):
    return f'provider "registry.terraform.io/acme/{name}" {{\n  version = "1.0.0"\n}}'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_entries_are_added_and_removed_as_the_binary_lays_them_out(newline):
    def lock(names):
        return (HEADER + "".join(f"\n{block(name)}\n" for name in sorted(names))).replace("\n", newline).encode()

    for before, after in itertools.product(SETS, SETS):
        blocks = {
            parse_provider_source(f"registry.terraform.io/acme/{name}"): block(name).encode() if name in after else None
            for name in before ^ after
        }
        assert edited_lock(ProviderLock(lock(before)), blocks) == lock(after)
