"""How many cases a generated test draws."""

import os


def seeds(usual_count, first=0):
    """A few seeds, so that CI stays short. TFWRAP_TEST_SEEDS=N gives N of them."""
    return range(first, first + int(os.environ.get("TFWRAP_TEST_SEEDS", usual_count)))
