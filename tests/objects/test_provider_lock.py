import re
import subprocess

import pytest

from tests.support import binaries
from tfwrap.objects.provider_lock import ProviderLock
from tfwrap.objects.provider_source import parse_provider_source

NULL = 'provider "registry.terraform.io/hashicorp/null" {\n  version = "3.2.4"\n}\n'
TLS = """provider "registry.terraform.io/hashicorp/tls" {
  version     = "4.3.0"
  constraints = ">= 4.0.0, < 5.0.0"
  hashes = [
    "h1:one=", # linux }
    # "h1:gone=",
    "zh:two",
  ]
}
"""
SPELLINGS = {
    "plain": f"{NULL}\n{TLS}",
    "byte order mark": f"\ufeff{NULL}{TLS}",
    "CRLF": (NULL + TLS).replace("\n", "\r\n"),
    "indented": re.sub("(?m)^", "\t ", NULL + TLS),
    "in a block comment": f"/*\n{NULL}*/\n{TLS}",
    "in line comments": re.sub("(?m)^", "# ", NULL) + "\n" + TLS,
    "old version in a comment": NULL.replace("{\n", '{\n  # version = "1.0.0"\n'),
    "one line": 'provider "registry.terraform.io/hashicorp/null" { version = "3.2.4" }',
    "merge conflict": f"<<<<<<< ours\n{NULL}=======\n{TLS}>>>>>>> theirs\n",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_the_entries_are_those_that_the_binary_reads(text, tmp_path):
    (tmp_path / ".terraform.lock.hcl").write_bytes(text.encode())
    command = [binaries.real("1.9.8"), "version"]
    said = subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True, text=True)
    entries = ProviderLock(text.encode()).entries.values()
    assert {(str(entry.source), entry.version) for entry in entries} == set(
        re.findall(r"\+ provider (\S+) v(\S+)", said.stdout)
    )
    assert bool(entries) == ("<<<" not in text)


def test_an_entry_has_its_values_and_its_place():
    content = SPELLINGS["byte order mark"].encode()
    null, tls = ProviderLock(content).entries.values()
    assert (null.constraints, null.hashes) == ("", [])
    assert (tls.constraints, tls.hashes, tls.block.place.line) == (">= 4.0.0, < 5.0.0", ["h1:one=", "zh:two"], 4)
    assert content[slice(*tls.version_span)] == b'"4.3.0"'
    assert content[slice(*tls.span)] == tls.text == TLS.rstrip().encode()


@pytest.mark.parametrize("name", ["byte order mark", "CRLF", "indented", "in a block comment"])
def test_replacing_an_entry_keeps_every_other_byte(name):
    content = SPELLINGS[name].encode()
    lock = ProviderLock(content)
    tls = lock.entries[parse_provider_source("registry.terraform.io/hashicorp/tls")]
    assert lock.replacing({tls.source: b"NEW"}) == content.replace(tls.text, b"NEW")
    assert lock.replacing({source: entry.text for source, entry in lock.entries.items()}) == content
