import re
import shlex
from pathlib import Path

import pytest
import typer

from tfwrap import cli
from tfwrap.cli.help import COMMANDS, EXAMPLES


def test_every_command_is_listed_under_a_job(box):
    files = {path.stem.replace("_", "-") for path in Path(cli.__file__).parent.glob("[a-z]*.py")}
    assert set(COMMANDS) == files - {"common", "help", "version"}
    text = box.tfwrap("--help").stdout
    assert re.search(r"^Upgrade:\n  upgrade ", text, re.M)


@pytest.mark.parametrize("name", ["upgrade", "rehearse", "check"])
def test_a_commands_help_has_even_paragraphs_and_examples(box, name):
    text = box.tfwrap(name, "--help").stdout
    prose = re.split(r"^[A-Z][^\n]*:$", text, flags=re.M)[0].splitlines()[1:]
    assert [line for line in prose if "  " in line[2:] or line.startswith("   ")] == []
    assert f"\n  tfwrap {name} -" in text.partition("Examples:")[2]
    assert ("How far:\n  --patch" in text) == (name == "upgrade")


@pytest.mark.parametrize(("name", "line"), [(name, line) for name, lines in EXAMPLES.items() for line in lines])
def test_each_example_parses(name, line):
    command = typer.main.get_command(cli.app).get_command(None, name)
    assert command.make_context(name, shlex.split(line.partition("-- ")[0])).args == []
