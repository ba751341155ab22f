"""Odd but valid text, which every reader that is built from the lexicon must take as the binary does."""

import subprocess

import pytest

from tests.support import binaries
from tfwrap.language.alignment import keep_aligned
from tfwrap.language.blocks import File
from tfwrap.language.folder import fill_in
from tfwrap.language.literal_spans import literal_spans
from tfwrap.language.syntax import Opaque, references
from tfwrap.language.variable_files import VariableFile

VALUES = [
    "[var.v] . *",
    "[var.v][ * ]",
    "[var.v] . * . a",
    "<<É\n${var.v}\nÉ",
    "<<-終\n  ${var.v}\n  終",
    "[<<Aà\nAÅ\n${var.v}\nAà\n]",
    "<<E\n${var.v}E\nE",
]
ONLY_SCANNED = ["[1] . /* all */ *", "<<E\nx\n\u00a0E"]


def around(value):
    return f"locals {{\n  a = {value}\n  b = 42\n}}\n".encode()


def test_the_binary_takes_them_all(tmp_path):
    for number, value in enumerate(VALUES + ONLY_SCANNED):
        (tmp_path / f"{number}.tf").write_bytes(around(value))
    command = [binaries.real("1.9.8"), "fmt", "-write=false"]
    subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), check=True, capture_output=True)


@pytest.mark.parametrize("value", VALUES + ONLY_SCANNED)
def test_each_scanner_finds_where_the_value_ends(value):
    file = File("main.tf", around(value))
    assert fill_in([file], {}) == []
    assert file.blocks[0].arguments["a"].text == value.encode()
    assert file.source[slice(*literal_spans(file)[-1])] == b"42"
    longer = file.source.replace(b"  b =", b"  b = 1\n  long =")
    assert b"b    = 1\n" in keep_aligned(file.source, longer)


@pytest.mark.parametrize("value", VALUES)
def test_the_references_in_it_are_read(value):
    file = File("main.tf", around(value))
    fill_in([file], {})
    expression = file.blocks[0].expression("a")
    assert not isinstance(expression, Opaque)
    assert [reference.names for reference in references(expression)] == [("var", "v")]
    assert VariableFile(f"a = {value}\n".encode(), is_json=False).first_error() is None
