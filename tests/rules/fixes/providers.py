"""Fixing a root that has locked a provider, and asking the real provider about it."""

import json
import subprocess
import tempfile

from tests.rules.fixes.running import fix
from tests.support import binaries, provider_builds
from tests.support.provider_fixtures import RELEASE, lock_text, select
from tests.support.rule_fixtures import RULES, catalogue
from tests.support.servers import serving

AWS = "hashicorp/aws"
HELM = "hashicorp/helm"
NEWEST = {AWS: "6.46.0", HELM: "3.1.2"}
LOCK = ".terraform.lock.hcl"
WITH_FIXES = [rule for rule in catalogue().dependency_rules if rule.fix]


def example(rule, variant):
    return (RULES / rule.id / variant / "main.tf").read_text()


def fixed(folder, text, versions=NEWEST):
    """The text after the fixes. Nothing may be left."""
    result, reasons = attempted(folder, {"main.tf": text}, versions)
    assert reasons == []
    return result["main.tf"]


def attempted(folder, files, versions=NEWEST):
    """The files after the fixes, and the reason for each place that was left."""
    outcome = fix(folder, files | {LOCK: lock_text(versions)}, RELEASE)
    (root,) = outcome.roots
    assert root.error == ""
    changed = {change.path.removeprefix(f"{folder}/"): change.after.decode() for change in outcome.changes}
    return files | changed, [left.reason for left in root.unfixed]


def run_on(folder, source, version, *args, release=RELEASE):
    """What the binary prints with the real provider. It can reach no host."""
    program = provider_builds.find(source, version) or binaries.missing(f"{source} {version}")
    binary = binaries.real(release)
    select(folder, source, version, program)
    with tempfile.TemporaryDirectory() as home, serving([], home) as served:
        env = binaries.environment(home, binary) | served
        subprocess.run([binary, "get"], cwd=folder, env=env, check=True, capture_output=True)
        return subprocess.run([binary, *args], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)


def diagnostics(folder, source, version, **options):
    return json.loads(run_on(folder, source, version, "validate", "-json", **options).stdout)["diagnostics"]
