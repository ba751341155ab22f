"""`upgrade` for providers and modules, on real binaries and providers, against loopback servers."""

import json
import shutil
import tomllib

import pytest

from tests.support import binaries
from tests.support.mirror import PLATFORM
from tests.support.registries import PLATFORMS, TOKEN, Registry, Repository, real_provider
from tests.support.upgrading import declare_stateless, git, leftovers, only_have, snapshot
from tfwrap.objects.provider_lock import ProviderLock

CERTIFICATE = """
resource "tls_private_key" "ca" {
  algorithm = "ED25519"
}
resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 1000
  allowed_uses          = ["cert_signing"]
  is_ca_certificate     = true
  subject {
    common_name = "example"
  }
}
"""
NULL = 'resource "null_resource" "a" {}\n'


def requiring(**constraints):
    entries = "".join(f'    {name} = {{ version = "{text}" }} # kept\n' for name, text in constraints.items())
    return f"terraform {{\n  required_providers {{\n{entries}  }}\n}}\n"


def call(name, source, version=None):
    constraint = f'  version = "{version}"\n' if version else ""
    return f'module "{name}" {{\n  source = "{source}"\n{constraint}}}\n'


def module(value="same", more=""):
    """A version with another value replaces its object. With "input", only some callers' objects are replaced."""
    value = "var.input" if value == "input" else f'"{value}"'
    text = 'variable "input" {\n  default = "same"\n}\n'
    text += f'resource "terraform_data" "a" {{\n  triggers_replace = {value}\n}}\n'
    return {"main.tf": text + more}


class Project:
    def __init__(self, box, registry):
        self.box = box
        self.registry = registry

    def start(self, files, *roots, release="1.9.8", method="direct"):
        """Writes the files, and applies each root with the bare binary."""
        name, _, version = release.rpartition(" ")
        self.binary = binaries.real(release)
        only_have(self.box, release)
        self.box.env |= self.registry.environment(method)
        self.box.write(files | {".opentofu-version" if name else ".terraform-version": f"{version}\n"})
        git(self.box, "git init -q")
        for root in roots or ["."]:
            self.bare(root, "init")
            self.bare(root, "apply", "-auto-approve")

    def bare(self, root, *args, **options):
        return self.box.run(self.binary, *args, "-no-color", cwd=self.box.project / root, **options)

    def null(self, *versions, bad=(), **options):
        for version in versions:
            program = "/bin/false" if version in bad else real_provider("null", "3.2.4")
            self.registry.add_provider("hashicorp/null", version, program, **options)

    def net(self, versions):
        for version, files in versions.items():
            self.registry.add_module("acme/net/aws", version, files)

    def upgrade(self, *args, **options):
        self.registry.requests.clear()
        self.result = self.box.tfwrap("upgrade", "--format", "json", *args, **options)
        assert TOKEN not in self.result.stdout + self.result.stderr
        assert not leftovers(self.box)
        self.report = json.loads(self.result.stdout)
        return {(each["name"], *each["roots"]): each["to"] for each in self.report["dependencies"]}

    def about(self, name):
        return next(each for each in self.report["dependencies"] if each["name"] == name)

    def holds(self, name):
        return [hold["text"] for each in self.about(name)["candidates"] for hold in each["holds"]]

    def text(self, name):
        return (self.box.project / name).read_text()

    def lock(self, root="."):
        entries = ProviderLock((self.box.project / root / ".terraform.lock.hcl").read_bytes()).entries
        return {source.type: entry for source, entry in entries.items()}

    def plans_nothing_on_a_fresh_runner(self, root="."):
        shutil.rmtree(self.box.project / root / ".terraform")
        self.bare(root, "init", "-lockfile=readonly")
        self.bare(root, "plan", "-detailed-exitcode")


@pytest.fixture
def project(box):
    with Registry(box.root / "registry") as registry:
        yield Project(box, registry)


def test_a_provider_that_replaces_a_certificate_is_passed_for_its_mend_and_holds_no_other_back(project):
    def publish(version, real):
        project.registry.add_provider("hashicorp/tls", version, real_provider("tls", real))

    publish("7.0.0", "4.1.0")
    project.null("1.0.0")
    project.start({"main.tf": CERTIFICATE + NULL + requiring(null="1.0.0")})
    for version, real in {"7.1.0": "4.2.0", "7.2.0": "4.2.1", "7.3.0": "4.2.0", "7.4.0-rc1": "4.2.1"}.items():
        publish(version, real)
    project.null("1.1.0")
    before = snapshot(project.box.project)
    text = project.box.tfwrap("upgrade", "--providers", "--dry-run", "--fail-if-held", status=3).stdout
    assert "would move hashicorp/tls 7.0.0 to 7.2.0 in .terraform.lock.hcl" in text
    assert "-/+ tls_self_signed_cert.ca" in text
    assert text.count("run `terraform init`") == 1
    assert snapshot(project.box.project) == before

    assert project.upgrade("--providers") == {("hashicorp/null", "."): "1.1.0", ("hashicorp/tls", "."): "7.2.0"}
    assert project.text("main.tf") == CERTIFICATE + NULL + requiring(null="1.1.0")
    assert project.lock()["null"].constraints == "1.1.0"
    project.plans_nothing_on_a_fresh_runner()


@pytest.mark.parametrize(
    ("release", "method"), [("1.3.9", "network_mirror"), ("tofu 1.11.5", "filesystem_mirror"), ("1.15.5", "direct")]
)
def test_one_provider_moves_alone_with_checksums_for_each_platform(project, release, method):
    project.null("1.0.0")
    project.registry.add_provider("hashicorp/random", "1.0.0", real_provider("random", "3.8.1"))
    files = {
        "main.tf": NULL + requiring(random=">= 1"),
        ".tfwrap.toml": 'platforms = ["darwin_arm64", "windows_amd64"]',
    }
    project.start(files, release=release, method=method)
    path = project.box.project / ".terraform.lock.hcl"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"# ours\r\n")
    others = path.read_bytes().replace(project.lock()["null"].text, b"")
    project.null("1.1.0")
    project.registry.add_provider("hashicorp/random", "1.1.0", real_provider("random", "3.8.1"))

    assert project.upgrade("--provider", "null") == {("hashicorp/null", "."): "1.1.0"}
    assert path.read_bytes().replace(project.lock()["null"].text, b"") == others
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    project.plans_nothing_on_a_fresh_runner()
    moved = project.lock()["null"].hashes
    mirror = {"network_mirror": [f"-net-mirror={project.registry.url}/mirror/"], "direct": []}
    flags = mirror.get(method, [f"-fs-mirror={project.registry.folder}/mirror"])
    path.unlink()
    project.box.write({"main.tf": NULL})
    platforms = [f"-platform={each}" for each in (PLATFORM, "darwin_arm64", "windows_amd64")]
    project.bare(".", "providers", "lock", *flags, *platforms)
    assert moved == project.lock()["null"].hashes


def test_an_entry_that_covers_fewer_platforms_is_said_to(project):
    project.null("1.0.0")
    project.start({"main.tf": NULL})
    project.bare(".", "providers", "lock", "-platform=darwin_arm64")
    project.null("1.1.0")
    text = project.box.tfwrap("upgrade", "--providers", "--no-rehearse").stdout
    assert "covers 1 platform, and the old one covered 2; name yours in the setting `platforms`" in text
    project.plans_nothing_on_a_fresh_runner()


def test_a_search_fetches_few_versions_each_once_for_all_roots_and_keeps_none_that_it_is_done_with(project):
    project.null("1.0.0")
    project.start({"a/main.tf": NULL + requiring(null="~> 1.0"), "b/main.tf": NULL}, "a", "b")
    versions = [f"1.{minor}.0" for minor in range(1, 13)]
    project.null(*versions, bad=versions[5:])
    kept = []
    for path, answer in list(project.registry.files.items()):
        if path.endswith(f"{PLATFORM}.zip"):
            project.registry.files[path] = lambda request, answer=answer: (
                kept.append(len(list(project.box.root.glob("tmp/*/*/registry.terraform.io/hashicorp/null/*")))),
                request.reply(200, answer),
            )
    assert project.upgrade("--providers", "-r") == {("hashicorp/null", "a"): "1.5.0", ("hashicorp/null", "b"): "1.5.0"}
    fetched = project.registry.downloads("hashicorp/null")
    assert len(set(fetched)) == len(fetched) <= 9
    assert max(kept) <= 2
    assert project.lock("a")["null"].hashes == project.lock("b")["null"].hashes
    assert [project.lock(root)["null"].constraints for root in "ab"] == ["~> 1.0", ""]


def test_a_failed_download_is_an_error_that_moves_nothing_of_it_and_holds_no_other_back(project):
    project.null("1.0.0")
    project.net({"1.0.0": module()})
    project.start({"main.tf": NULL + call("net", "acme/net/aws", "1.0.0")})
    project.null("1.1.0", "1.2.0")
    project.net({"1.1.0": module()})
    del project.registry.files[f"/packages/hashicorp/null/1.2.0/terraform-provider-null_1.2.0_{PLATFORM}.zip"]
    moved = project.upgrade("--providers", "--modules", status=1)
    assert moved == {("hashicorp/null", "."): None, ("module.net", "."): "1.1.0"}
    assert (project.about("hashicorp/null")["candidates"], "a download failed" in project.result.stderr) == ([], True)

    project.net({"1.2.0": module(), "1.3.0": module()})
    del project.registry.files["/archives/acme/net/aws/1.3.0.zip"]
    assert project.upgrade("--modules", status=1) == {("module.net", "."): None}


def test_a_range_moves_only_with_bump_and_to_can_go_down(project):
    project.null("1.0.0")
    project.start({"main.tf": NULL + requiring(null="~> 1.0")})
    project.null("1.1.0", "2.3.0")
    assert project.upgrade("--providers", "--no-rehearse") == {("hashicorp/null", "."): "1.1.0"}
    assert project.holds("hashicorp/null") == ["is outside `~> 1.0` (main.tf:4); `--bump` or `--to V` moves it"]
    assert project.upgrade("--providers", "--bump", "--minor", "--no-rehearse") == {("hashicorp/null", "."): None}
    assert project.upgrade("--providers", "--bump") == {("hashicorp/null", "."): "2.3.0"}
    assert project.text("main.tf") == NULL + requiring(null="~> 2.3")
    assert project.upgrade("--provider", "hashicorp/null", "--to", "1.0.0") == {("hashicorp/null", "."): "1.0.0"}
    project.plans_nothing_on_a_fresh_runner()
    project.upgrade("--provider", "null", "--to", "9.0.0", status=1)
    assert "has no version that matches 9.0.0" in project.result.stderr


def test_modules_move_by_version_and_by_tag_and_only_the_version_changes(project):
    repository = Repository(project.box.root / "git")
    repository.commit(module(), "v1.0.0")
    project.net({"1.0.0": module()})

    def calls(net, tag):
        return call("net", "acme/net/aws", f"= {net}") + call("app", f"{repository.source}?ref=v{tag}&depth=1")

    project.start({"main.tf": calls("1.0.0", "1.0.0").replace("\n", "\r\n")}, release="tofu 1.11.5")
    project.net({"1.1.0": module(), "2.0.0": module("other"), "2.1.0-rc1": module()})
    for tag in ("v1.9.0", "v1.10.0", "v2.0.0-rc1"):
        repository.commit(module(), tag)
    assert project.upgrade("--modules") == {("module.app", "."): "1.10.0", ("module.net", "."): "1.1.0"}
    assert (project.box.project / "main.tf").read_bytes() == calls("1.1.0", "1.10.0").replace("\n", "\r\n").encode()
    assert project.upgrade("--module", "net", "--to", "2.0.0", status=1) == {("module.net", "."): None}
    assert project.upgrade("--module", "acme/net/aws", "--to", "2.0.0", "--force") == {("module.net", "."): "2.0.0"}


def test_with_no_lock_a_range_moves_only_to_a_version_that_it_would_keep(project):
    project.net({"1.0.0": module()})
    project.start({"main.tf": call("net", "acme/net/aws", ">= 1.0, < 2.0")})
    project.net({"2.0.0": module(), "3.0.0": module(), "3.1.0": module("other")})
    assert project.upgrade("--modules") == {}
    assert project.upgrade("--modules", "--bump") == {("module.net", "."): "2.0.0"}
    assert project.text("main.tf") == call("net", "acme/net/aws", ">= 1.0, < 3.0")


def test_the_module_lock_moves_a_range_a_branch_and_a_nested_call(project):
    repository = Repository(project.box.root / "git")
    repository.commit(module())
    project.registry.add_module("acme/inner/aws", "1.0.0", module())
    outer = module(more=call("inner", "acme/inner/aws", "~> 1.0"))
    project.net({"1.0.0": outer})
    files = {"main.tf": call("net", "acme/net/aws", "~> 1.0") + call("app", repository.source)}
    project.start(files)
    project.box.tfwrap("lock", "--modules")
    shutil.rmtree(project.box.project / ".terraform")
    head = repository.commit({"README.md": ""})
    project.net({"1.1.0": outer, "1.2.0": module("other")})
    for version, value in {"1.1.0": "same", "1.2.0": "other", "2.0.0": "same"}.items():
        project.registry.add_module("acme/inner/aws", version, module(value))

    assert list(project.upgrade("--modules").values()) == [head, "1.1.0", "1.1.0"]
    locked = tomllib.loads(project.text(".tfwrap.lock"))["modules"]
    assert (locked["app"]["commit"], locked["net"]["version"], locked["net.inner"]["version"]) == (head, *["1.1.0"] * 2)
    assert project.text("main.tf") == files["main.tf"]
    project.box.terraform("init", env={"TFWRAP_FROZEN": "true"})
    project.box.terraform("plan", "-detailed-exitcode", env={"TFWRAP_FROZEN": "true"})


def test_a_module_that_needs_a_newer_provider_names_it_or_moves_with_it(project):
    project.null("1.0.0")
    project.net({"1.0.0": module(more=NULL + requiring(null="< 2.0"))})
    project.start({"main.tf": call("net", "acme/net/aws", "1.0.0")})
    project.null("1.1.0", "2.0.0")
    project.registry.add_provider("hashicorp/random", "1.0.0", real_provider("random", "3.8.1"))
    project.net({"2.0.0": module(more=NULL + requiring(null=">= 2.0", random=">= 1.0"))})

    assert project.upgrade("--modules") == {("module.net", "."): None}
    assert project.holds("module.net") == [
        "needs hashicorp/null >= 2.0.0; `--provider hashicorp/null` moves that with it"
    ]
    assert project.upgrade("--providers", "--dry-run") == {("hashicorp/null", "."): "1.1.0"}
    assert project.holds("hashicorp/null") == ["is outside `< 2.0.0` in a module that is not yours"]
    moved = project.upgrade("--modules", "--providers")
    assert moved == {("hashicorp/null", "."): "2.0.0", ("module.net", "."): "2.0.0"}
    project.plans_nothing_on_a_fresh_runner()


def test_roots_that_share_a_call_move_together_unless_only_their_own_locks_change(project):
    project.net({"1.0.0": module()})

    def shared(version):
        return 'variable "input" {}\n' + call("net", "acme/net/aws", version).replace("}", "  input = var.input\n}")

    roots = {
        f"{name}/main.tf": f'module "s" {{\n  source = "../shared"\n  input = "{value}"\n}}\n'
        for name, value in (("dev", "same"), ("prod", "other"))
    }
    project.start(roots | {"shared/main.tf": shared("1.0.0")}, "dev", "prod")
    project.net({"1.1.0": module(), "1.2.0": module("input")})
    assert project.upgrade("--modules", "dev", "--leave-behind") == {("module.s.module.net", "dev", "prod"): "1.1.0"}

    project.box.write({"shared/main.tf": shared("~> 1.0")})
    project.box.tfwrap("lock", "--modules", "-r")
    parted = project.upgrade("--modules", "-r")  # the shared range need not change
    assert parted == {("module.s.module.net", "dev"): "1.2.0", ("module.s.module.net", "prod"): "1.1.0"}


def test_all_tries_everything_in_one_rehearsal_and_edits_one_file_for_all(project):
    def files(release, null, net):
        settings = f'terraform {{\n  required_version = "{release}"\n}}\n'
        return settings + requiring(null=null) + NULL + call("net", "acme/net/aws", net)

    project.null("1.0.0")
    project.net({"1.0.0": module()})
    project.box.have("1.11.2")
    project.start({"main.tf": files("1.9.8", "1.0.0", "1.0.0")})
    project.box.tfwrap("lock", "--modules")
    project.null("1.10.0")
    project.net({"1.10.0": module()})
    assert list(project.upgrade("--all").values()) == ["1.10.0", "1.10.0"]
    assert project.result.stderr.count("agrees") == 1
    assert (project.text("main.tf"), project.text(".terraform-version")) == (
        files("1.11.2", *["1.10.0"] * 2),
        "1.11.2\n",
    )
    project.box.terraform("init", env={"TFWRAP_FROZEN": "true"})
    project.box.tfwrap("check")


def test_a_rule_holds_a_version_before_it_is_fetched_and_force_does_not_lift_a_policy(project):
    project.null("1.0.0")
    project.start({"main.tf": NULL})
    project.null("1.1.0", "1.2.0")
    rule = 'title = "Not this one"\nseverity = "error"\nkind = "release"\n'
    rule += '[affected.providers]\n"hashicorp/null" = ["= 1.2.0"]\n'
    project.box.write({"../policy/banned/rule.toml": rule})
    project.box.env["TFWRAP_POLICY"] = project.box.project.parent / "policy"
    assert project.upgrade("--providers", "--to", "1.2.0", "--force", status=1) == {("hashicorp/null", "."): None}
    assert project.upgrade("--providers") == {("hashicorp/null", "."): "1.1.0"}
    assert "banned" in project.holds("hashicorp/null")[0]
    assert "1.2.0" not in project.registry.downloads("hashicorp/null")


def test_a_root_that_cannot_plan_is_held_with_the_reason_unless_the_version_is_named(project):
    project.null("1.0.0")
    project.start({"main.tf": NULL})
    project.box.write({"variables.tf": 'variable "not_given" {}\n'})
    project.null("1.1.0", "1.2.0")
    assert project.upgrade("--providers") == {("hashicorp/null", "."): None}
    assert [each["status"] for each in project.about("hashicorp/null")["candidates"]] == ["cannot tell"]
    project.upgrade("--providers", "--to", "1.1.0", "--require-plan", status=1)
    assert project.upgrade("--providers", "--to", "1.1.0") == {("hashicorp/null", "."): "1.1.0"}


def test_a_newer_schema_is_reported_and_the_old_provider_really_refuses_it(project):
    project.registry.add_provider("hashicorp/random", "7.0.0", real_provider("random", "3.1.0"))
    project.start({"main.tf": 'resource "random_password" "a" {\n  length = 9\n}\n'})
    old_lock = project.text(".terraform.lock.hcl")
    project.registry.add_provider("hashicorp/random", "7.1.0", real_provider("random", "3.8.1"))
    assert (
        "once 7.1.0 has applied, 7.0.0 cannot read random_password"
        in project.box.tfwrap("upgrade", "--providers").stdout
    )
    project.bare(".", "init")
    project.bare(".", "apply", "-auto-approve")
    project.box.write({".terraform.lock.hcl": old_lock})
    project.bare(".", "init")
    assert "newer provider version" in project.bare(".", "plan", status=1).stderr


@pytest.mark.parametrize("is_locked", [False, True])
def test_each_way_to_name_a_tag_moves_and_keeps_its_form(project, is_locked):
    repository = Repository(project.box.root / "git")
    for tag in ("v1.0.0", "v1.1.0"):
        repository.commit(module(more=f"# {tag}"), tag)

    def calls(tag):
        prefixes = enumerate(("", "tags/", "refs/tags/"))
        return "".join(call(f"m{number}", f"{repository.source}?ref={prefix}{tag}") for number, prefix in prefixes)

    project.start({"main.tf": calls("v1.0.0")})
    if is_locked:
        project.box.tfwrap("lock", "--modules")
        assert project.text(".tfwrap.lock").count("tag = ") == 3
    project.upgrade("--modules")
    assert project.text("main.tf") == calls("v1.1.0")


def test_a_search_among_60_versions_of_a_provider_asks_for_few_lists(project):
    project.null("1.0.0")
    project.start({"main.tf": requiring(null="1.0.0") + NULL})
    newer = [f"1.{minor}.0" for minor in range(1, 61)]
    project.null(*newer, bad=newer[30:], platforms=[PLATFORM])
    assert list(project.upgrade("--providers").values()) == ["1.30.0"]
    assert project.registry.count("/versions") <= 12


@pytest.mark.parametrize("prefix", ["TG", "TERRAGRUNT"])
def test_terragrunts_provider_cache_is_neither_used_nor_written(project, prefix):
    project.null("1.0.0")
    project.start({"main.tf": requiring(null="1.0.0") + NULL, "terragrunt.hcl": ""})
    (project.box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    project.null("1.1.0")
    cache = project.box.root / "provider-cache"
    settings = {f"{prefix}_PROVIDER_CACHE": "1", f"{prefix}_PROVIDER_CACHE_DIR": cache}
    assert list(project.upgrade("--providers", env=settings).values()) == ["1.1.0"]
    assert sum(each.startswith("zh:") for each in project.lock()["null"].hashes) == len(PLATFORMS)
    assert not cache.exists()


def test_a_terragrunt_unit_moves_its_source_its_generated_constraint_and_its_locks(project):
    repository = Repository(project.box.root / "git")
    project.null("1.0.0")
    project.net({"1.0.0": module()})
    repository.commit(module(more=NULL + call("net", "acme/net/aws", "1.0.0")), "v1.0.0")

    def files(tag, null):
        state = 'remote_state {\n backend = "local"\n config = { path = "${get_terragrunt_dir()}/state" }\n'
        state += ' generate = { path = "b.tf", if_exists = "overwrite" }\n}\n'
        generate = 'generate "v" {\n path = "v.tf"\n if_exists = "overwrite"\n'
        generate += f" contents = <<EOF\n{requiring(null=null)}EOF\n}}\n"
        unit = (
            f'include {{\n path = "../root.hcl"\n}}\nterraform {{\n source = "{repository.source}//.?ref={tag}"\n}}\n'
        )
        return {"root.hcl": state + generate, "live/terragrunt.hcl": unit}

    box = project.box
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    only_have(box, "1.9.8")
    box.env |= project.registry.environment() | {"TG_TF_PATH": "terraform"}
    box.write(files("v1.0.0", "1.0.0") | {".terraform-version": "1.9.8\n"})
    git(box, "git init -q")
    box.run("terragrunt", "apply", "-auto-approve", cwd=box.project / "live")
    box.tfwrap("lock", "--modules", "live")
    project.null("1.1.0")
    project.net({"1.1.0": module()})
    repository.commit(module(more=NULL + call("net", "acme/net/aws", "1.1.0")), "v1.1.0")

    assert list(project.upgrade("--providers", "--modules", "-r").values()) == ["1.1.0", "1.1.0", None]
    assert {name: project.text(name) for name in files("", "")} == files("v1.1.0", "1.1.0")
    shutil.rmtree(box.project / "live/.terragrunt-cache")
    frozen = {"cwd": box.project / "live", "env": {"TFWRAP_FROZEN": "true"}}
    box.run("terragrunt", "init", "-lockfile=readonly", **frozen)
    box.run("terragrunt", "plan", "-detailed-exitcode", **frozen)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--all", "--to", "1.0.0"], "exactly one thing"),
        (["--providers", "--to", "1.0.0"], "there are hashicorp/null and hashicorp/tls"),
        (["--provider", "nul"], "these have one: hashicorp/null and hashicorp/tls"),
        (["--modules", "--switch-to", "tofu"], "are for the release"),
    ],
)
def test_misuse_is_named(box, args, message):
    box.write({"main.tf": requiring(null="1.0.0", tls="1.0.0")})
    assert message in box.tfwrap("upgrade", *args, status=2).stderr


def test_bisect_finds_the_first_provider_version_on_which_a_command_fails(project):
    project.null("1.0.0")
    project.start({"main.tf": NULL + requiring(null="1.0.0")})
    project.null("1.1.0", "1.2.0", "1.3.0", bad=("1.2.0", "1.3.0"))
    before = snapshot(project.box.project)
    args = "bisect", "--provider", "null", "--good", "1.0.0", "--bad", "1.3.0", "--repeat", "1", "--", "validate"
    assert project.box.tfwrap(*args).stdout == "first bad version: hashicorp/null 1.2.0 (last good: 1.1.0)\n"
    assert snapshot(project.box.project) == before
    del project.registry.files[f"/packages/hashicorp/null/1.1.0/terraform-provider-null_1.1.0_{PLATFORM}.zip"]
    assert "1.1.0 cannot be judged, as a download failed" in project.box.tfwrap(*args, status=1).stderr


def test_bisect_finds_the_first_module_version_whose_plan_differs_though_a_range_floats(project):
    project.net({"1.0.0": module()})
    project.start({"main.tf": call("net", "acme/net/aws", "~> 1.0")})
    project.net({"1.1.0": module(), "1.2.0": module("other"), "1.3.0": module("other")})
    found = project.box.tfwrap("bisect", "--module", "net", "--good", "1.0.0", "--bad", "1.3.0", "--compare-plans")
    assert found.stdout.startswith("first bad version: acme/net/aws 1.2.0 (last good: 1.1.0)\n  -/+ module.net")


def test_a_shared_range_ties_roots_only_if_it_must_be_widened(project):
    project.null("1.0.0")
    roots = {f"{name}/main.tf": call("s", "../shared") for name in "ab"}
    project.start(roots | {"shared/main.tf": NULL + requiring(null="~> 1.0")}, "a", "b")
    project.null("1.1.0")
    assert project.upgrade("--providers", "--bump", "a") == {("hashicorp/null", "a"): "1.1.0"}
    project.null("1.2.0", "2.0.0", bad=["2.0.0"])
    moved = project.upgrade("--providers", "--bump", "a")
    assert moved == {("hashicorp/null", "a", "b"): None, ("hashicorp/null", "a"): "1.2.0"}
    assert project.lock("b")["null"].version == "1.0.0"
    project.null("2.1.0")
    assert project.upgrade("--providers", "--bump", "a") == {("hashicorp/null", "a", "b"): "2.1.0"}
    project.plans_nothing_on_a_fresh_runner("b")


def test_a_stack_moves_the_source_of_a_remote_unit_and_that_of_its_own_template(project):
    declare_stateless(project.box)
    repository = Repository(project.box.root / "git")
    unit = {"unit/terragrunt.hcl": "", "unit/main.tf": module()["main.tf"]}
    repository.commit(unit, "v1.0.0")

    def files(tag):
        source = f"{repository.source}//unit?ref={tag}"
        units = [
            f'unit "{name}" {{\n source = "{at}"\n path = "{name}"\n}}\n'
            for name, at in (("a", source), ("b", "../own"))
        ]
        return {
            "live/terragrunt.stack.hcl": "".join(units),
            "own/terragrunt.hcl": f'terraform {{\n source = "{source}"\n}}\n',
        }

    (project.box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    only_have(project.box, "1.9.8")
    project.box.write(files("v1.0.0") | {".terraform-version": "1.9.8\n"})
    git(project.box, "git init -q")
    repository.commit(unit, "v1.1.0")
    repository.commit({"unit/main.tf": module("other")["main.tf"]}, "v1.2.0")
    project.upgrade("--modules", "-r")
    assert {name: project.text(name) for name in files("")} == files("v1.1.0")


def test_to_leaves_a_version_that_a_rule_finds_at_fault_though_the_plan_then_drops_its_replacement(project):
    def publish(version):
        project.registry.add_provider("hashicorp/tls", version, real_provider("tls", version))

    publish("4.1.0")
    project.start({"main.tf": CERTIFICATE})
    publish("4.2.0")
    project.bare(".", "init", "-upgrade")
    publish("4.2.1")
    assert project.upgrade("--provider", "hashicorp/tls", "--to", "4.2.1") == {("hashicorp/tls", "."): "4.2.1"}
    project.plans_nothing_on_a_fresh_runner()
