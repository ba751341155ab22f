"""Listing versions through the real binaries, against a loopback registry, mirrors and a repository."""

import base64
import json
import subprocess
from urllib.parse import quote

import pytest

from tests.support import binaries
from tests.support.files import world_in, write_files
from tests.support.mirror import PLATFORM, Mirror
from tests.support.registries import TOKEN, Registry, Repository
from tfwrap.base.tools import BY_NAME, TERRAFORM
from tfwrap.binaries.modules.fetching import FetchFailed, Getter
from tfwrap.binaries.published import Published
from tfwrap.binaries.running import run_attended
from tfwrap.facts.provider_installation import ProviderOrigin, origins_of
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
    runs = []

    def run(command, *rest):
        runs.append(command)
        return run_attended(command, *rest)

    getter = Getter(str(binaries.real(release)), str(folder), environ, run)
    source = parse_provider_source("acme/thing").for_tool(tool)
    origins = origins_of(world_in(folder, environ), tool, str(folder), source)
    published = Published(getter, str(write_files(folder / "scratch", {".keep": ""})))
    published.runs = runs
    return published, source, origins, environ


def lists_asked(registry):
    return registry.count("/versions") + registry.count("/index.json")


@pytest.mark.parametrize(("method", "requests"), [("direct", 2), ("network_mirror", 2), ("filesystem_mirror", 0)])
@pytest.mark.parametrize("release", ["1.3.9", "1.15.5", "tofu 1.9.1", "tofu 1.11.5"])
def test_all_releases_are_listed_in_one_run_with_no_download(registry, tmp_path, release, method, requests):
    published, source, origins, _ = asking(registry, tmp_path, release, method)
    module = parse_module_source("acme/net/aws//sub", TERRAFORM)
    for limits, expected in ((["> 0.9.0"], ["1.10.0", "1.2.0"]), (["~> 1.2.0"], ["1.2.0"]), (["> 5.0"], [])):
        assert list(map(str, published.providers(source, origins, limits))) == expected
        assert list(map(str, published.modules(module, limits))) == expected
    assert (lists_asked(registry), registry.count(".zip"), len(published.runs)) == (requests + 1, 0, 2)
    assert not (tmp_path / "scratch/log").exists()


def test_the_versions_in_several_mirrors_are_merged(registry, tmp_path):
    write_files(tmp_path, {f"one/registry.terraform.io/acme/thing/{v}/{PLATFORM}/p": "" for v in ("1.2.0", "1.5.0")})
    published, source, origins, _ = asking(registry, tmp_path)
    origins.append(ProviderOrigin(TERRAFORM, "filesystem_mirror", str(tmp_path / "one")))
    assert list(map(str, published.providers(source, origins, []))) == ["1.10.0", "1.5.0", "1.2.0", "0.9.0"]


@pytest.mark.parametrize("release", ["1.9.8", "tofu 1.11.5"])
def test_a_static_registry_that_answers_403_for_what_it_lacks_is_listed(registry, tmp_path, release):
    for version in VERSIONS:
        registry.files[f"/providers/acme/thing/{version}/download/none/none"] = lambda request: request.reply(403)
    published, source, origins, _ = asking(registry, tmp_path, release)
    assert list(map(str, published.providers(source, origins, []))) == ["1.10.0", "1.2.0", "0.9.0"]


@pytest.mark.parametrize(
    ("files", "variables"),
    [
        ({}, {"TF_TOKEN_registry_terraform_io": TOKEN}),
        ({"credentials.tfrc.json": json.dumps({"credentials": {"Registry.Terraform.io": {"token": TOKEN}}})}, {}),
        (
            {
                "a.tfrc": 'credentials_helper "own" {\n  args = ["first"]\n}\n',
                "plugins/terraform-credentials-own": f"""#!/bin/sh
                    [ "$*" = "first get registry.terraform.io" ] && echo '{{"token": "{TOKEN}"}}'""",
            },
            {},
        ),
    ],
    ids=["variable", "login", "helper"],
)
def test_the_list_is_read_with_the_token_that_the_binary_uses(registry, tmp_path, files, variables):
    services = f'host "registry.terraform.io" {{\n  services = {{ "providers.v1" = "{registry.url}/providers/" }}\n}}'
    for path in write_files(tmp_path / ".terraform.d", files | {"host.tfrc": services}).rglob("*"):
        path.chmod(0o700)
    published, source, origins, _ = asking(registry, tmp_path, changes=variables | {"TF_CLI_CONFIG_FILE": ""})
    assert (len(list(published.providers(source, origins, []))), lists_asked(registry)) == (3, 2)


@pytest.mark.parametrize("answer", [b"<html>", b'{"versions": [{"version": "0.1.0"}]}', None])
def test_a_list_that_is_not_the_binarys_is_not_used_and_no_other_server_gets_the_token(registry, tmp_path, answer):
    path = "/providers/acme/thing/versions"
    for_the_binary = registry.files[path]

    def by_agent(request):
        if not request.headers["User-Agent"].startswith("tfwrap"):
            for_the_binary(request)
        elif answer:
            request.reply(200, answer)
        else:
            request.reply(302, Location=f"{other.url}/list")

    registry.files[path] = by_agent
    with Mirror(registry.tls) as other:
        published, source, origins, _ = asking(registry, tmp_path)
        assert list(map(str, published.providers(source, origins, []))) == ["1.10.0", "1.2.0", "0.9.0"]
    assert [headers.get("Authorization") for _, headers in other.requests] == ([] if answer else [None])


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
    assert [command[:2] for command in published.runs] == [["git", "ls-remote"]]


def test_tags_are_listed_with_the_sources_own_key_and_ssh_settings(registry, tmp_path):
    repository = Repository(tmp_path / "git")
    repository.commit({"main.tf": ""}, "v1.0.0")
    repository.git("tag", "-a", "-m", "annotated", "v1.1.0")
    key = b"\xfb\xff a key"
    (tmp_path / "key").write_bytes(key)
    # It stands for ssh, and serves the repository only if it is given the setting and the key.
    script = f'[ "$1 $2" = "-own -i" ] && cmp -s "$3" {tmp_path}/key && exec git upload-pack {repository.path}'
    write_files(tmp_path, {"ssh.sh": script})
    settings = {"GIT_SSH_COMMAND": f"sh {tmp_path}/ssh.sh -own", "GIT_SSH_VARIANT": "simple"}
    published, *_ = asking(registry, tmp_path, changes=settings)
    written = f"git@127.0.0.1:acme/net.git?ref=v1.0.0&sshkey={quote(base64.b64encode(key), safe='')}"
    assert list(map(str, published.tags(parse_module_source(written, TERRAFORM)))) == ["1.1.0", "1.0.0"]
    assert (len(published.runs), [each.name for each in (tmp_path / "scratch").iterdir()]) == (1, [".keep"])


def test_a_repository_that_refuses_its_login_is_an_error_that_does_not_show_it(registry, tmp_path):
    repository = Repository(tmp_path / "git")
    repository.commit({"main.tf": ""}, "v1.0.0")
    url = registry.add_repository("net.git", repository, login="ci:right")
    published, *_ = asking(registry, tmp_path, changes={"NO_PROXY": "127.0.0.1", "GIT_TERMINAL_PROMPT": "0"})
    right, wrong = (f"git::{url.replace('//', f'//ci:{each}@')}?ref=v1.0.0" for each in ("right", "hunter2"))
    assert list(map(str, published.tags(parse_module_source(right, TERRAFORM)))) == ["1.0.0"]
    with pytest.raises(FetchFailed, match="cannot fetch its tags") as raised:
        published.tags(parse_module_source(wrong, TERRAFORM))
    assert "hunter2" not in str(raised.value)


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
