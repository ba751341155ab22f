"""Reading [[accept]] from .tfwrap.toml."""

import pytest

from tests.support.files import world_in, write_files
from tfwrap.base.errors import UsageError
from tfwrap.base.settings import read_settings
from tfwrap.base.tools import TERRAFORM
from tfwrap.facts.acceptances import read_acceptances

ENTRY = """[[accept]]
move = "module.assets"
up_to = "5.15.4"
address = "module.assets.aws_s3_bucket.this[*]"
attributes = ["skip_destroy"]
reason = "It only changes what destroy does."
"""
ATTRIBUTES = 'attributes = ["skip_destroy"]'


def read(tmp_path, files, root="."):
    write_files(tmp_path, files)
    return read_acceptances(world_in(tmp_path), str(tmp_path / root))


def test_entries_come_from_every_file_above_the_root_with_their_lines(tmp_path):
    quoting = ENTRY.replace('"It only changes what destroy does."', '"""\n[[accept]]\n"""')
    output = ENTRY.replace("module.assets.aws_s3_bucket.this[*]", "output.url").replace(ATTRIBUTES, "")
    files = {".tfwrap.toml": f"# [[accept]]\n{quoting}\n{output}", "a/.tfwrap.toml": ENTRY, "b/.tfwrap.toml": ENTRY}
    found = read(tmp_path, files, "a")
    assert [(each.path.removeprefix(f"{tmp_path}/"), each.line, each.attributes) for each in found] == [
        ("a/.tfwrap.toml", 1, ("skip_destroy",)),
        (".tfwrap.toml", 2, ("skip_destroy",)),
        (".tfwrap.toml", 11, ("value",)),
    ]
    move, up_to, address, _, action, reason, *_ = found[0]
    assert (move, up_to, action, reason) == ("module.assets", "5.15.4", None, "It only changes what destroy does.")
    assert str(address) == "module.assets.aws_s3_bucket.this[*]"
    assert read_settings(world_in(tmp_path), TERRAFORM, str(tmp_path / "a"))[1] == []


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    text = "\ufeff" + f"\n{ENTRY}{ENTRY}".replace("\n", "\r\n").replace("move", "Move")
    assert [(each.line, each.move) for each in read(tmp_path, {".tfwrap.toml": text})] == [
        (2, "module.assets"),
        (8, "module.assets"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('up_to = "5.15.4"', "up_to = 5.15", 'needs up_to as text in quotes, as in up_to = "5.15.4"'),
        ("reason = ", "# ", "needs reason as text in quotes"),
        ("attributes", "attribute", "has the key attribute, but an entry takes only move, "),
        (ATTRIBUTES, "", "needs attributes, as in"),
        (ATTRIBUTES, "attributes = [1]", "needs attributes as a list of names"),
        ("skip_destroy", "rule[0].port", "names the attribute 'rule[0].port'; give each by its top-level name"),
        (ATTRIBUTES, 'action = "update"', "to accept an update, name its attributes"),
        (ATTRIBUTES, 'action = "destroy"', "accepts a destroy, which takes no [*]"),
        (ATTRIBUTES, 'action = "replace"', "accepts a replace, which takes no [*]"),
        (ATTRIBUTES, f'{ATTRIBUTES}\naction = "create"', "has both attributes and action"),
        (".aws_s3_bucket.this[*]", "", "needs the address of a resource, or output.NAME"),
        ("this[*]", "*", "needs the address of a resource, or output.NAME"),
        ("module.assets.aws_s3_bucket.this[*]", "output.url", "is for an output, which has only a value"),
    ],
)
def test_a_mistake_names_the_entry_with_its_file_and_line(tmp_path, old, new, words):
    with pytest.raises(UsageError) as raised:
        read(tmp_path, {"a/.tfwrap.toml": f"{ENTRY}\n{ENTRY.replace(old, new)}"}, "a")
    assert str(raised.value).startswith("a/.tfwrap.toml:8: [[accept]] entry 2 (for ")
    assert words in str(raised.value)


def test_single_brackets_are_a_mistake(tmp_path):
    with pytest.raises(UsageError, match=r"^.tfwrap.toml:2: start each accepted difference with \[\[accept\]\]"):
        read(tmp_path, {".tfwrap.toml": "\n" + ENTRY.replace("[[accept]]", "[accept]")})
