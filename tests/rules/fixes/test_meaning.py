"""Each fix of an expression, on generated inputs: the result parses, and has the value and the type that it had.

The binary evaluates both. Outputs are read in place of `console`, which before 1.0 cannot show a type.
"""

import json
import os
import random
import re

import pytest

from tests.rules.fixes.running import Project, fix, fixed_text, formatted
from tests.support import binaries
from tests.support.files import write_files
from tests.support.seeds import seeds

SEEDS = seeds(1)
DECLARATIONS = """
variable "k" { default = "key" }
variable "n" { default = 2 }
variable "zones" {
  type    = list(string)
  default = ["a", "b", "c"]
}
variable "none" {
  type    = map(string)
  default = null
}
variable "some" {
  type    = map(string)
  default = { on = "true", off = "false", one = "1", unset = null }
}
locals {
  pair = { a = "x", b = ["y", "z"] }
}
"""
# A space may become any gap that is allowed inside brackets. NAME stands for one of that kind.
FORMS = {
    "STRING": [
        '"a"',
        '"a,b)"',
        "var . k",
        "local . pair . b [ 0 ]",
        '"${ var . k }"',
        '"x-${ STRING }"',
        "upper ( STRING )",
        "( STRING )",
        "BOOL ? STRING : STRING",
        "( local . pair ) . a",
        '[ "p" , "q" ] [ 1 ]',
    ],
    "NUMBER": ["1", "var . n", "- 3", 'length ( "abc" )', "1 + NUMBER", "( NUMBER )", "( 1 ) * ( 2 )"],
    "BOOL": ["true", "var . n > 1", "! false", "( BOOL )", 'var . k == "key"'],
    "SCALAR": ["STRING", "STRING", "NUMBER"],
    "ITEMS": ["var . zones", "local . pair . b", '[ "1" , STRING ]', "( ITEMS )", "concat ( ITEMS , ITEMS )"],
    "ANY": ["STRING", "NUMBER", "BOOL", "ITEMS", "local . pair", "var . some", "[ for z in var . zones : z ]"],
    "NEGATIVE": ["-1", "- 1", "-2", "( -7 )", "1 - 8", '"${ -1 }"', "- var . n", "BOOL ? -1 : -2"],
    "FLAG": ["on", "off", "one"],
    "TEST": ["@ . FLAG", '@ [ "FLAG" ]', '@ . on == "true"', "( @ . FLAG )", "! @ . FLAG", "lower ( @ . on )"],
    "GUARD": [
        "@ != null && TEST",
        "@ != null && @ . unset",
        "@ == null || TEST",
        "null != @ && TEST && TEST",
        "var . n > 1 && @ != null && TEST",
        "( @ == null ) || TEST || TEST",
        "@ != null && @ . on != null && TEST",
        "! ( @ != null && TEST )",
        "@ != null && TEST || false",
        "@ == null || TEST ? 1 : 2",
    ],
}
# By rule: a release that runs the original, the one that it is fixed for, and forms of the original.
CASES = {
    "function-list": (
        "0.13.7",
        "1.15.5",
        ["list ( SCALAR )", "list ( STRING , SCALAR , )", "list ( list ( STRING ) )"],
    ),
    "function-map": (
        "0.13.7",
        "1.15.5",
        ["map ( STRING , ANY )", 'map ( "for" , SCALAR , STRING , SCALAR , )', "map ( STRING , map ( STRING , ANY ) )"],
    ),
    "element-negative-index": ("1.15.5", "1.9.8", ["element ( ITEMS , NEGATIVE )"]),
    "interpolation-only": ("1.15.5", "0.13.7", ['"${ ANY }"', '"${~ ANY ~}"', '"${ "${ ANY }" }"']),
    "short-circuit": ("1.15.5", "1.9.8", ["( GUARD )", "[ GUARD ]", '"${ GUARD }"']),
    "sum-of-strings": ("1.15.5", "0.13.7", ['sum ( [ "1" , "2.5" ] )', 'sum ( ( [ "10" , "2" , ( 1 ) * 3 ] ) )']),
    "core-functions": ("1.9.8", "1.5.7", ["core::upper ( STRING )", "core::concat ( ITEMS , core::sort ( ITEMS ) )"]),
    "tofu-workspace": ("tofu 1.11.5", "1.15.5", ["( tofu.workspace )", "[ STRING , upper ( tofu . workspace ) ]"]),
    "regex-short-group-name": ("1.15.5", "0.13.7", ['regex( "(?<a>.)(?<b>.*)" , STRING )']),
}
MAY_DECLINE = ("sum-of-strings", "tofu-workspace", "regex-short-group-name")  # a comment, or a form, that they lack
GAPS = ["", " ", "\n", "\n  ", " /* c, ) */ ", " # c, (\n", " // && \n"]


def generated(generator, form, depth=4):
    def expand(name):
        choices = FORMS[name[0]]
        return generated(generator, generator.choice(choices) if depth > 0 else choices[0], depth - 1)

    return re.sub("|".join(FORMS), expand, form)


def laid_out(generator, text, gaps):
    """Most gaps stay plain in one expression, so that each kind is also tried alone."""
    first, *tokens = text.split(" ")
    odd = generator.choice(gaps)
    result = first
    for token in tokens:
        gap = generator.choice([" ", " ", odd, generator.choice(gaps)]) if result != first else " "
        needs_space = (result[-1].isalnum() and (token[0].isalnum() or token[0] in "-.")) or result[-1] == "-"
        result += (gap or " " * needs_space) + token
    return result


def outputs_for(generator, forms, gaps=GAPS):
    """A guard is written for a null, so that it is fixed, and is then also evaluated with a value."""
    texts = [laid_out(generator, generated(generator, generator.choice(forms)), gaps) for _ in range(40)]
    return [f'output "o{at}" {{\n  value = {text}\n}}\n'.replace("@", "var.none") for at, text in enumerate(texts)]


def without_declined(folder, blocks, release):
    """Leaves out those for which the fix says what to change by hand."""
    files = {f"{at}.tf": block for at, block in enumerate(blocks)}
    (root,) = fix(folder, files | {"main.tf": DECLARATIONS}, release).roots
    declined = {os.path.basename(each.path) for each in root.unfixed}
    return [block for name, block in files.items() if name not in declined]


def evaluated(folder, release, text):
    """The value and the type of each output: once with `var.none` null, and once with a value if it is used."""
    project = Project(write_files(folder, {"main.tf": text}), {})
    binary = binaries.real(release)
    results = []
    for flags in ([], ['-var=none={on="true",off="false",one="1",unset=null}'])[: 1 + ("var.none" in text)]:
        project.must_run(binary, "apply", "-auto-approve", "-no-color", *flags)
        results.append(json.loads((folder / "terraform.tfstate").read_text())["outputs"])
    return results


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rule", CASES)
def test_a_fixed_expression_has_the_value_and_the_type_that_it_had(tmp_path, rule, seed):
    old, new, forms = CASES[rule]
    blocks = without_declined(tmp_path / "each", outputs_for(random.Random(f"{rule} {seed}"), forms), new)
    assert len(blocks) >= (5 if rule in MAY_DECLINE else 30)
    before = DECLARATIONS + "".join(blocks)
    outcome = fix(tmp_path / "all", {"main.tf": before}, new)
    (root,) = outcome.roots
    assert (root.error, root.unfixed, root.blockers) == ("", [], [])
    assert rule in {each.rule for each in root.applied}
    after = outcome.changes[0].after.decode()
    assert evaluated(tmp_path / "new", new, after) == evaluated(tmp_path / "old", old, before)


@pytest.mark.parametrize("rule", CASES)
def test_a_file_of_one_line_expressions_stays_as_fmt_would_leave_it(tmp_path, rule):
    _, new, forms = CASES[rule]
    before = formatted(DECLARATIONS + "".join(outputs_for(random.Random(rule), forms, gaps=[" "])))
    after = fixed_text(tmp_path, before, new)
    assert formatted(after).splitlines() == after.splitlines()
