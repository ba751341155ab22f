import json
import random

import pytest

from tests.support import binaries
from tests.support.seeds import seeds
from tfwrap.base.tools import BY_NAME, TERRAFORM
from tfwrap.language.module_source import SourceKind, parse_module_source

SEEDS = seeds(1)
SUBDIRECTORIES = ("", "", "//", "//m", "//m/", "//./m", "//.", "///m", "//a/../m", "//a//b", "//m/..", "//a b", "//*")
QUERIES = ("", "", "?ref=v1", "?ref=a/b&depth=1", "?ref=v1%2B2", "?depth=1&ref=", "?ref=a//b")
REGISTRIES = ("a/b/c", "A-a/B_b/c9", "registry.terraform.io/a/b/c", "App.Example.COM/a/b/c", "example.com:443/a/b/c")
REGISTRIES += ("example.com:8443/a/b/c", "registry.opentofu.org/a/b/c", "bücher.example/a/b/c")
PACKAGES = ("github.com/o/r", "github.com/o/r.git", "github.com/o/r/sub", "github.com/o/r/a/b/", "git::github.com/o/r")
PACKAGES += ("git@example.com:o/r.git", "git@example.com:/o/r", "git::git@example.com:~o/r s")
PACKAGES += ("git::https://example.com/r.git", "git::ssh://git@example.com:22/r", "hg::http://example.com/r", "/srv/m")
PACKAGES += ("git::/srv/r", "https://example.com/m.zip", "s3.amazonaws.com/b/m.zip", "b.s3-eu-west-1.amazonaws.com/m")
PACKAGES += ("b.s3.eu-west-1.amazonaws.com/m é.zip", "s3::https://s3.amazonaws.com/b/m.zip", "gcs::https://x.example/m")
PACKAGES += ("www.googleapis.com/storage/v1/b/a/m.zip", "github.com/o/r/c")
BITBUCKET = ("bitbucket.org/o/r", "bitbucket.org/o/r.git")  # older releases ask Bitbucket about these
LOCAL = ("./m", "./m/", ".//m", "./a/../m", ".\\m", "./m/.", "../project/m")


def generated_source(generator, packages):
    kind = generator.choices(("local", "registry", "remote"), (1, 3, 10))[0]
    if kind == "local":
        return generator.choice(LOCAL)
    if kind == "registry":
        return generator.choice(REGISTRIES) + generator.choice(SUBDIRECTORIES)
    return generator.choice(packages) + generator.choice(SUBDIRECTORIES) + generator.choice(QUERIES)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("release", ["terraform 1.9.8", "terraform 1.15.5", "tofu 1.11.5"])
def test_a_source_is_normalised_as_the_binary_records_it(box, release, seed):
    """Each module is in place already, so `get` fetches nothing, and only writes each record in its own spelling."""
    generator = random.Random(f"{release} {seed}")
    packages = PACKAGES + BITBUCKET if release == "terraform 1.15.5" else PACKAGES
    if release == "terraform 1.9.8":  # it garbles this shorthand's query, and then cannot install the module
        packages = [package for package in packages if "github.com" not in package]
    sources = {f"m{number}": generated_source(generator, packages) for number in range(150)}
    records = [{"Key": key, "Source": source, "Dir": "m"} for key, source in sources.items()]
    calls = {"module": {key: {"source": source} for key, source in sources.items()}}
    manifest = ".terraform/modules/modules.json"
    box.write({"main.tf.json": json.dumps(calls), "m/main.tf": "", manifest: json.dumps({"Modules": records})})
    box.run(binaries.real(release), "get", env={"GIT_ALLOW_PROTOCOL": "file", "HTTP_PROXY": box.env["HTTPS_PROXY"]})
    recorded = {each["Key"]: each["Source"] for each in json.loads((box.project / manifest).read_text())["Modules"]}
    tool = BY_NAME[release.split()[0]]
    ours = {source: str(parse_module_source(source, tool)) for source in sources.values()}
    assert ours == {source: recorded[key] for key, source in sources.items()}


def test_a_source_gives_its_parts():
    git = parse_module_source("git@example.com:o/r.git//a/./b/?ref=release/1%2B2&depth=1", TERRAFORM)
    assert (git.kind, git.is_git, git.url) == (SourceKind.REMOTE, True, "ssh://git@example.com/o/r.git")
    assert (git.subdirectory, git.ref, git.host) == ("a/b", "release/1+2", "")
    listed = parse_module_source("Acme/vpc/aws//modules/x", BY_NAME["tofu"])
    assert (listed.host, listed.registry_name, listed.ref) == ("registry.opentofu.org", "Acme/vpc/aws", "")
    assert parse_module_source("https://example.com/m.zip?ref=v1", TERRAFORM).ref == ""


@pytest.mark.parametrize("source", ["", "m", "modules/m", "a/b/C", "a/b/c?ref=v1", "a/b/c//../m", "github.com/o"])
def test_what_the_binary_refuses_is_no_source(box, source):
    box.write({"main.tf": f'module "m" {{\n  source = "{source}"\n}}\n'})
    assert "Invalid module source" in box.run(binaries.real("1.9.8"), "validate", status=1).stderr
    assert parse_module_source(source, TERRAFORM) is None
