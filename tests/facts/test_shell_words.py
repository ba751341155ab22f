import json
import random
import re

import pytest

from tests.support import binaries
from tests.support.seeds import seeds
from tfwrap.base.tools import BY_NAME
from tfwrap.base.versions import parse_version
from tfwrap.facts.shell_words import ShellDialect, dialect_of, split

SEEDS = seeds(1)
PARTS = [
    *"ab2=$",
    "-x",
    " ",
    " ",
    " ",
    "\t",
    "\n",
    "\u00a0",
    "''",
    '""',
    "' '",
    "'\\'",
    '"a\\" ;"',
    "\\ ",
    "\\a",
    "\\;",
]
PARTS += ["`a b`", "`a ' ` '`", "$(a b)", ") )", "$(')", "2>"]
RARE = [*"&;|<>'\"\\`()"]


def generated_value(generator):
    return "".join(generator.choices(PARTS + RARE, [4] * len(PARTS) + [1] * len(RARE), k=generator.randint(1, 12)))


def words_in_the_binary(box, release, value):
    """None if it refuses the value."""
    env = {"TF_CLI_ARGS": value, "TF_LOG": "INFO"}
    ran = box.run(binaries.real(release), "version", env=env, status=None)
    logged = re.search(r'CLI command args: \[\]string\{"version",? ?(.*)\}', ran.stderr)
    return logged and json.loads(f"[{logged[1]}]")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("release", ["terraform 0.11.14", "terraform 1.8.5", "terraform 1.9.1", "tofu 1.9.1"])
def test_a_variable_is_split_as_the_binary_splits_it(box, release, seed):
    name, number = release.split()
    dialect = dialect_of(BY_NAME[name], parse_version(number))
    generator = random.Random(f"{release} {seed}")
    values = [generated_value(generator) for _ in range(20)]
    expected = {value: words_in_the_binary(box, release, value) for value in values}
    accepted = {value: words for value, words in expected.items() if words is not None}
    assert accepted
    assert {value: [piece.text for piece in split(value, dialect).pieces] for value in accepted} == accepted


@pytest.mark.parametrize("dialect", ShellDialect)
def test_the_span_of_a_word_holds_just_that_word(dialect):
    generator = random.Random(0)
    for _ in range(2000):
        value = generated_value(generator)
        for text, start, end in split(value, dialect).pieces:
            assert split(value[start:end], dialect).pieces == [(text, 0, end - start)], value
