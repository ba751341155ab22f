import itertools
import random

import pytest

from tfwrap.base.versions import Version, parse_constraint
from tfwrap.workflows.revision.ranges import take_the_same

EVERY_VERSION = [Version(*numbers) for numbers in itertools.product(range(5), repeat=3)]


def terms(text):
    return parse_constraint(text).terms if text else ()


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("~> 5.0", "~> 5.8", True),
        (">= 3.0", ">= 4.0", True),
        ("", ">= 4.0", True),
        ("~> 5.0", ">= 5.1, < 6.0.0", True),
        ("4.1.0", "= 4.1.0, >= 3.0", True),
        ("~> 5.0", "~> 6.0", False),
        ("~> 5.0", ">= 5.0", False),
        ("~> 5.1.0", "~> 5.1", False),
        ("4.1.0", "~> 4.1.0", False),
        (">= 4.0", ">= 4.0, != 4.2.0", False),
        ("4.0.0-rc1", "4.0.0-rc2", False),
        ("~> 4.0", "~> 4.0, >= 5.0", False),
    ],
)
def test_only_what_bounds_a_range_from_above_moves_it(old, new, same):
    assert take_the_same(terms(old), terms(new)) is same


@pytest.mark.parametrize("seed", range(3))
def test_ranges_that_take_the_same_do_so_whatever_is_published(seed):
    chance = random.Random(seed)

    def constraint():
        operators = chance.choices(["=", "!=", ">", ">=", "<", "<=", "~>"], k=chance.randint(1, 2))
        numbers = (".".join(str(chance.randrange(4)) for _ in range(chance.randint(2, 3))) for _ in operators)
        return terms(", ".join(map(" ".join, zip(operators, numbers, strict=True))))

    alike = [pair for pair in ((constraint(), constraint()) for _ in range(1500)) if take_the_same(*pair)]
    assert len(alike) > 20
    for pair in alike:
        published = chance.sample(EVERY_VERSION, 30)
        old, new = (max((v for v in published if all(t.allows(v) for t in side)), default=None) for side in pair)
        assert old == new or None in (old, new), pair
