"""Which rules have changed since `scripts/verify-rules --record` last saw them agree with the real binaries."""

import hashlib
import json
import os
import random
import tomllib
from collections import defaultdict
from functools import cache

from tests.support.binaries import CHECKOUT
from tests.support.rule_fixtures import RULES, detectors_of, gate_examples

RECORD = RULES / "verified.toml"
HEADER = "# Written by `scripts/verify-rules --record`: a digest of each rule and gate as it last passed.\n"


def digest_of(rule):
    """Covers a rule's folder, or a gate's row and example."""
    if rule.kind == "gate":
        return _digest([_gate_rows()[rule.id], gate_examples()[rule.id]])
    return digest_of_files(RULES / rule.id, "*")


def digest_of_files(folder, pattern):
    """Covers names and contents, and so is the same in every clone."""
    contents = {}
    for path in folder.rglob(pattern):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            contents[name] = os.readlink(path)
        elif path.is_file() and name != "runs.toml":
            contents[name] = path.read_bytes().hex()
    return _digest(contents)


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def _gate_rows():
    return tomllib.loads((RULES / "gates.toml").read_text())


def read_digests(path=RECORD):
    return tomllib.loads(path.read_text()) if path.exists() else {}


def record_digests(outcomes, known_ids, path=RECORD):
    """`outcomes` has a digest for each rule that passed, and None for each that failed."""
    digests = read_digests(path) | outcomes
    lines = [f'{rule_id} = "{digests[rule_id]}"\n' for rule_id in sorted(known_ids) if digests.get(rule_id)]
    path.write_text(HEADER + "".join(lines))


def changed_and_sample(rules, digests):
    """Gives the rules that have changed, and one of the others for each detector file and for each kind of rule.

    The sample is drawn anew whenever the engine's code changes.
    """
    changed = []
    groups = defaultdict(list)
    for rule in rules:
        if digests.get(rule.id) != digest_of(rule):
            changed.append(rule)
            continue
        for group in {f"{name.partition('.')[0]}.py" for name in detectors_of(rule)} or {rule.kind}:
            groups[group].append(rule)
    chance = random.Random(digest_of_files(CHECKOUT / "tfwrap/rules", "*.py"))
    drawn = [chance.choice(groups[group]) for group in sorted(groups)]
    return changed, [rule for rule in rules if rule in drawn]
