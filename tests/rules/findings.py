"""Asking the engine about a few files."""

import os

from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import parse_version

EACH = 'resource "null_resource" "r" {\n  for_each = toset(["a"])\n}\n'


def call(name, *lines, source=None):
    return "".join(
        [f'module "{name}" {{\n  source = "./{source or name}"\n', *(f"  {line}\n" for line in lines), "}\n"]
    )


def findings(folder, release="1.15.5", args=None, tool=TERRAFORM):
    engine = engine_for(tool, folder, args)
    found = engine.findings(parse_version(release))
    assert engine.failures == {}
    return found


def summary(folder, *args, **options):
    return [
        f"{f.severity} {f.rule.id} {os.path.relpath(f.hit.place.file.path, folder)}"
        for f in findings(folder, *args, **options)
    ]
