"""A constraint that is moved keeps its form."""

import random

import pytest

from tfwrap.base.versions import Version, parse_constraint, parse_version
from tfwrap.facts.constraint_text import moved_constraint


@pytest.mark.parametrize(
    ("text", "target", "moved"),
    [
        ("1.5.7", "1.9.8", "1.9.8"),
        ("= v1.5.7", "1.9.8", "= v1.9.8"),
        ("~> 1.5.0", "1.9.8", "~> 1.9.0"),
        ("~>1.5.2", "1.9.8", "~>1.9.8"),
        ("~> 1.5", "2.1.3", "~> 2.1"),
        (">= 1.3,  < 1.6", "1.9.8", ">= 1.3,  < 1.10"),
        ("< 2.0.0", "2.0.1", "< 3.0.0"),
        ("< 1.5.7", "1.9.8", "< 1.9.9"),
        ("<= 1.5", "1.9.8", "<= 1.9.8"),
        (">= 1.9", "1.5.7", ">= 1.5"),
        (">= 1.0, != 1.9.8", "1.9.8", None),
    ],
)
def test_a_constraint_keeps_its_form(text, target, moved):
    assert moved_constraint(text, parse_version(target)) == moved


def test_any_moved_constraint_allows_its_target_and_keeps_its_operators():
    draw = random.Random(12)
    for _ in range(2000):
        terms = []
        for _ in range(draw.randint(1, 3)):
            numbers = [str(draw.randint(0, 3)) for _ in range(draw.randint(1, 3))]
            terms.append(draw.choice(["", "= ", "~> ", ">=", "< ", "<= "]) + ".".join(numbers))
        text = ", ".join(terms)
        target = Version(*(draw.randint(0, 3) for _ in range(3)))
        before, after = parse_constraint(text), parse_constraint(moved_constraint(text, target))
        assert after.allows(target), text
        for old, new in zip(before.terms, after.terms, strict=True):
            assert new.operator == old.operator
            assert new == old or not old.allows(target)
