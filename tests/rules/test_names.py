"""A rule's id finds its code, and the code says which rule it is for."""

import re
from collections import defaultdict
from importlib import import_module

import pytest

from tests.support.rule_fixtures import catalogue, detectors_of


def rules_by_function():
    found = defaultdict(set)
    for rule in (*catalogue().all_rules, *catalogue().gates):
        for detector in sorted(detectors_of(rule)):
            found[f"detectors.{detector}"].add(rule.id)
        if "function" in rule.fix:
            found[f"fixes.functions.{rule.fix['function']}"].add(rule.id)
    return found


@pytest.mark.parametrize(("path", "rule_ids"), rules_by_function().items(), ids=rules_by_function())
def test_a_function_has_its_rules_name_or_names_the_rule_in_its_docstring(path, rule_ids):
    module, _, name = path.rpartition(".")
    function = getattr(import_module(f"tfwrap.rules.{module}"), name)
    documented = re.findall(r"[\w-]+", function.__doc__ or "")
    for rule_id in rule_ids:
        assert name.replace("_", "-").startswith(rule_id) or rule_id in documented
