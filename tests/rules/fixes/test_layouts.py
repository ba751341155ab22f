"""Every fix, on its example laid out in generated ways: line breaks, comments and spaces between any two tokens.

The result must parse for the real `fmt`, and be the example's own result, whose meaning is proven on real binaries.
TFWRAP_TEST_SEEDS=N draws N layouts of each.
"""

import random
import re

import pytest

from tests.rules.fixes.running import fix, formatted
from tests.rules.fixes.test_examples import EXAMPLES, files_of
from tests.support.seeds import seeds

SEEDS = seeds(2)
_STRING = r'"(?:\$\{[^}]*\}|\\.|[^"\\])*"'
_TOKEN = re.compile(rf"#[^\n]*|/\*.*?\*/|{_STRING}|[\w-]+(?:::[\w-]+)*|\[\*\]|&&|\|\||[=!<>]=|=>|\.\.\.|\s|.", re.S)


def laid_out_anew(text, draw):
    pieces = []
    brackets = []
    previous = ""
    for token in _TOKEN.findall(text):
        fillers = [" ", " /* why */ "]
        if brackets and brackets[-1] in "([":  # only there may a line break
            fillers += ["\n", " # why\n"]
        if token == "\n":
            fillers = [" # why", "\n", "  "]
        is_in_number = "." in (previous, token) and (previous + token).strip(".").isdigit()
        if previous and not previous.startswith("#") and not is_in_number and draw.random() < 0.15:
            pieces.append(draw.choice(fillers))
        pieces.append(token)
        previous = token
        if token in ("(", "[", "{"):
            brackets.append(token)
        elif token in (")", "]", "}"):
            brackets.pop()
    return "".join(pieces)


def meaning(text):
    """Its tokens. Round brackets and commas are left out, as a fix adds them where lines are broken."""
    return [token for token in _TOKEN.findall(text) if not re.match(r"[\s#(),]|/\*", token)]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_fix_gives_the_same_code_however_its_input_is_laid_out_or_says_that_it_left_it(tmp_path, name):
    example = EXAMPLES[name]
    container = "block" if "backend" in example else ""
    files = files_of(example, "before", container)
    path = next(iter(files))
    expected = meaning(files_of(example, "after", container)[path])
    for seed in SEEDS:
        text = laid_out_anew(files[path], random.Random(f"{name} {seed}"))
        outcome = fix(tmp_path, files | {path: text}, example["new"])
        (root,) = outcome.roots
        result = outcome.changes[0].after.decode() if outcome.changes else text
        assert root.error == ""
        formatted(result)
        assert meaning(result) == expected or root.unfixed, f"{text}\nbecame\n{result}"
