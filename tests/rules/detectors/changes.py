"""Asking the engine, and a real binary, about a move between two releases."""

import subprocess

from tests.support import binaries
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import BY_NAME
from tfwrap.base.versions import parse_version

TERRAFORM = BY_NAME["terraform"]


def severities(folder, rule, release, *args):
    engine = engine_for(TERRAFORM, folder, list(args) or None)
    findings = engine.findings(parse_version(release))
    assert engine.failures == {}
    return [finding.severity for finding in findings if finding.rule.id == rule]


def run(release, folder, *args, stdin=""):
    binary = binaries.real(release)
    env = binaries.environment(folder, binary)
    return subprocess.run([binary, *args], cwd=folder, env=env, input=stdin, capture_output=True, text=True)
