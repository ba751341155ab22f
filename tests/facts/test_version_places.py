import json
import random

import pytest

from tests.support.files import world_in, write_files
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version, parse_version
from tfwrap.facts.terragrunt_unit import find_unit
from tfwrap.facts.version_places import (
    Form,
    VersionPlace,
    edited_files,
    generated_constraints,
    provider_constraints,
    traced_place,
    version_of_tag,
    written_place,
)
from tfwrap.language.folder import read_folder

REQUIRED = "terraform {{\n  required_providers {{\n    {}\n  }}\n}}\n"


def moved(folder, places, target):
    (content,) = edited_files(world_in(folder), [place.moved(parse_version(target)) for place in places]).values()
    return content.decode()


def constraints(folder, name, text):
    found = provider_constraints(read_folder(world_in(write_files(folder, {name: text})), TERRAFORM, str(folder)))
    return [place for source, place in found if source.type == "aws"]


@pytest.mark.parametrize(
    "template",
    [
        REQUIRED.replace("{}", 'cloud = {{ source = "HashiCorp/AWS", version = "{}" }} # was 5.31.0'),
        '\ufeffterraform {{\r\n required_providers {{\r\n  aws = "= {}"\r\n  tls = "5.31.0"\r\n }}\r\n}}\r\n',
        'provider "aws" {{\n  version = " v{} "\n}}\n',
    ],
)
def test_only_the_version_changes(tmp_path, template):
    places = constraints(tmp_path, "main.tf", template.format("5.31.0"))
    assert moved(tmp_path, places, "5.100.0") == template.format("5.100.0")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("~> 5.31", "~> 6.2"),
        ("~>5", "~>6"),
        ("~> 5.31.0", "~> 6.2.0"),
        (">= 5.0, < 6.0, != 5.2.0", ">= 5.0, < 7.0, != 5.2.0"),
    ],
)
def test_a_range_keeps_its_form_and_its_escapes(tmp_path, before, after):
    def document(constraint):
        text = json.dumps({"terraform": {"required_providers": {"aws": {"version": constraint}}}})
        return text.replace(">", "\\u003e").replace("<", "\\u003c")

    assert moved(tmp_path, constraints(tmp_path, "main.tf.json", document(before)), "6.2.1") == document(after)


@pytest.mark.parametrize("seed", range(5))
def test_a_moved_constraint_allows_any_version_that_no_term_excludes(seed):
    chance = random.Random(seed)
    for _ in range(200):
        numbers = (".".join(str(chance.randint(0, 3)) for _ in range(chance.randint(1, 3))) for _ in range(2))
        text = ", ".join(chance.choice(["", "= ", "~> ", "< ", "<= ", ">= ", "> ", "!= "]) + each for each in numbers)
        place = VersionPlace("", 0, len(text), 1, text, Form.PROVIDER_CONSTRAINT)
        target = Version(*chance.choices(range(5), k=3))
        is_open = all(term.allows(target) for term in place.terms if term.operator in (">", "!="))
        result = place.moved(target)
        assert (result is not None) == is_open, (text, target)
        if result:
            assert result.allows(target), (text, target)
            assert result.edit(text.encode()).text.decode() == result.value


@pytest.mark.parametrize(
    ("tag", "parts"),
    [
        ("v1.2.3", ("v", "1.2.3")),
        ("s3/v10.2", ("s3/v", "10.2")),
        ("1.2.3", ("", "1.2.3")),
        *((tag, None) for tag in ("v1", "main", "v1.2.3-rc1", "v1.2.3-rc.1.2", "1.2.3.4", "0123abc")),
    ],
)
def test_a_version_tag_is_told_from_other_refs(tag, parts):
    assert version_of_tag(tag) == parts


def test_a_ref_changes_and_the_same_numbers_elsewhere_in_the_source_do_not(tmp_path):
    template = 'module "a" {{\n  source = "git::https://h/1.2.0/r.git//v1.2.0?ref=vpc%2Fv{}&depth=1"\n}}\n'
    write_files(tmp_path, {"main.tf": template.format("1.2.0")})
    (call,) = read_folder(world_in(tmp_path), TERRAFORM, str(tmp_path)).of("module")
    place = written_place(call.arguments["source"], "1.2.0", Form.TAG)
    assert moved(tmp_path, [place], "1.10.0") == template.format("1.10.0")


def test_a_computed_version_is_traced_to_the_one_place_that_gives_it(tmp_path):
    shared = 'locals {{\n  # v1.2.0\n  other = "v1.2.0"\n  release = "v{}"\n}}\n'
    unit = 'locals {\n  shared = read_terragrunt_config("shared.hcl")\n}\n'
    unit += 'terraform {\n  source = "git::https://h/r.git?ref=${local.shared.locals.release}"\n}\n'
    write_files(tmp_path, {"terragrunt.hcl": unit, "shared.hcl": shared.format("1.2.0")})

    def version_in(world):
        return find_unit(world, str(tmp_path)).source.rpartition("=v")[2]

    paths = [str(tmp_path / name) for name in ("terragrunt.hcl", "shared.hcl")]
    place = traced_place(world_in(tmp_path), paths, "1.2.0", Form.TAG, version_in)
    assert moved(tmp_path, [place], "2.0.0") == shared.format("2.0.0")


def test_a_constraint_that_terragrunt_generates_is_edited_in_its_heredoc(tmp_path):
    def root(version):
        contents = REQUIRED.format(f'aws = {{ version = "{version}" }}')
        return f'generate "versions" {{\n  path = "v.tf"\n  contents = <<-EOF\n{contents}  EOF\n}}\n'

    write_files(tmp_path, {"root.hcl": root("5.31.0"), "u/terragrunt.hcl": 'include {\n  path = "../root.hcl"\n}\n'})
    ((_, place),) = generated_constraints(find_unit(world_in(tmp_path), str(tmp_path / "u")), TERRAFORM)
    assert (place.line, moved(tmp_path, [place], "6.0.0")) == (6, root("6.0.0"))
