"""Listing versions through the real binaries, against a loopback registry, mirrors and a repository."""

import subprocess

import pytest

from tests.support import binaries
from tests.support.files import world_in, write_files
from tests.support.mirror import PLATFORM
from tests.support.registries import TOKEN, Registry, Repository
from tfwrap.base.tools import BY_NAME, TERRAFORM
from tfwrap.binaries.modules.fetching import FetchFailed, Getter
from tfwrap.binaries.published import Published
from tfwrap.binaries.running import run_attended
from tfwrap.facts.provider_installation import origins_of
from tfwrap.language.module_source import parse_module_source
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.provider_source import parse_provider_source

VERSIONS = ("0.9.0", "1.2.0", "1.10.0", "2.0.0-rc1")


@pytest.fixture
def registry(tmp_path):
    with Registry(tmp_path / "registry") as server:
        for version in VERSIONS:
            server.add_provider("acme/thing", version, "/bin/true")
            server.add_module("acme/net/aws", version, {"main.tf": ""})
        yield server


def asking(registry, folder, release="1.9.8", method="direct", changes=None):
    environ = binaries.environment(folder) | registry.environment(method) | {"HTTPS_PROXY": registry.url}
    environ = {name: value for name, value in (environ | (changes or {})).items() if value}
    tool = BY_NAME[release.rpartition(" ")[0] or "terraform"]
    getter = Getter(str(binaries.real(release)), str(folder), environ, run_attended)
    source = parse_provider_source("acme/thing").for_tool(tool)
    origins = origins_of(world_in(folder, environ), tool, str(folder), source)
    return Published(getter, str(write_files(folder / "scratch", {".keep": ""}))), source, origins, environ


@pytest.mark.parametrize(
    ("release", "method"),
    [("1.3.9", "network_mirror"), ("1.15.5", "direct"), ("tofu 1.11.5", "filesystem_mirror"), ("tofu 1.9.1", "direct")],
)
def test_releases_are_listed_with_no_download(registry, tmp_path, release, method):
    published, source, origins, _ = asking(registry, tmp_path, release, method)
    module = parse_module_source("acme/net/aws//sub", TERRAFORM)
    for listed in (published.providers(source, origins, ["> 0.9.0"]), published.modules(module, ["> 0.9.0"])):
        assert list(map(str, listed)) == ["1.10.0", "1.2.0"]
    assert registry.count(".zip") == 0


def test_a_refused_token_is_an_error_and_not_an_empty_list(registry, tmp_path):
    variables = {"TF_TOKEN_registry_terraform_io": f"old-{TOKEN}"}
    published, source, origins, _ = asking(registry, tmp_path, changes=variables)
    module = parse_module_source("acme/net/aws", TERRAFORM)
    for listed in (published.providers(source, origins, []), published.modules(module, [])):
        with pytest.raises(FetchFailed, match="cannot list the versions") as raised:
            next(listed)
        assert TOKEN not in str(raised.value)


def test_tags_are_those_of_the_same_form(registry, tmp_path):
    repository = Repository(tmp_path / "git")
    for tag in ("net/v1.0.0", "net/v1.1.0", "net/v1.2", "net/v2.0.0-rc1", "v3.0.0", "db/v4.0.0"):
        head = repository.commit({"main.tf": ""}, tag)
    repository.git("branch", "net/v0.1.0")
    published, *_ = asking(registry, tmp_path)
    tag, branch = (
        parse_module_source(f"{repository.source}?depth=1&ref=net/v{v}", TERRAFORM) for v in ("1.0.0", "0.1.0")
    )
    assert (list(map(str, published.tags(tag))), published.head_of_branch(tag)) == (["1.1.0", "1.0.0"], None)
    assert (published.tags(branch), published.head_of_branch(branch)) == ([], head)


@pytest.mark.parametrize(
    "files",
    [
        {".terraformrc": 'provider_installation {\n  filesystem_mirror {\n    path = "ONE"\n  }\n}'},
        {".terraform.d/a.tfrc.json": '{"provider_installation": [{"filesystem_mirror": [{"path": "ONE"}]}]}'},
        {
            ".terraformrc": """provider_installation {
              filesystem_mirror {
                path    = "ALL"
                exclude = ["acme/*"]
              }
              filesystem_mirror {
                path    = "ONE"
                include = ["Registry.Terraform.io/*/*"]
              }
              direct { exclude = ["*/*/*"] }
            }"""
        },
        {
            ".terraformrc": """provider_installation {
              dev_overrides {
                "acme/other" = "ONE"
              }
              filesystem_mirror { path = "ONE" }
              filesystem_mirror { path = "ALL" }
            }"""
        },
        {},
    ],
)
def test_the_newest_is_the_one_that_init_takes_from_the_same_configuration(registry, tmp_path, files):
    package = f"registry.terraform.io/acme/thing/terraform-provider-thing_1.2.0_{PLATFORM}.zip"
    one = write_files(tmp_path / ".terraform.d/plugins", {package: (registry.folder / "mirror" / package).read_bytes()})
    for name, text in files.items():
        write_files(tmp_path, {name: text.replace("ONE", str(one)).replace("ALL", str(registry.folder / "mirror"))})
    published, source, origins, environ = asking(registry, tmp_path, changes={"TF_CLI_CONFIG_FILE": ""})
    write_files(tmp_path, {"main.tf": 'terraform {\n required_providers {\n thing = { source = "acme/thing" }\n }\n}'})
    subprocess.run([binaries.real("1.9.8"), "init"], cwd=tmp_path, env=environ, check=True, capture_output=True)
    taken = read_provider_lock(world_in(tmp_path), str(tmp_path)).entries[source].version
    assert str(next(published.providers(source, origins, []))) == taken
