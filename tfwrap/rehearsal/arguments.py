"""Which parts of a planned object the configuration sets, and which a provider works out."""

import re
from functools import cached_property
from typing import Any

from tfwrap.rehearsal.plans import Path

_EXPRESSION_KEYS = {"constant_value", "references"}


class Arguments:
    """A plan's `expressions` leave out dynamic blocks, so those are looked for in the text of the code."""

    def __init__(self, *codes: str) -> None:
        self._codes = codes

    def may_set(self, path: Path, expressions: Any) -> bool:
        """True if the configuration may set the value at this path, and False for one that a provider works out."""
        if expressions is None or not path:
            return True
        step, rest = path[0], path[1:]
        if isinstance(expressions, list):  # nested blocks, which a set puts in another order
            return any(not rest or self.may_set(rest, block) for block in expressions)
        if step in expressions:
            return is_expression(expressions[step]) or self.may_set(rest, expressions[step])
        first_name = next((each for each in rest if isinstance(each, str)), step)
        return step in self._dynamic_blocks and first_name in self.words

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[\w-]+", "\n".join(self._codes)))

    @cached_property
    def _dynamic_blocks(self) -> set[str]:
        code = "\n".join(self._codes)
        if '"dynamic"' in code:  # in JSON, any name may be the label
            return self.words
        return set(re.findall(r'\bdynamic\s+"?([\w-]+)', code))


def is_expression(written: Any) -> bool:
    """True for an argument's entry in `expressions`, and False for that of a nested block."""
    return isinstance(written, dict) and written.keys() <= _EXPRESSION_KEYS
