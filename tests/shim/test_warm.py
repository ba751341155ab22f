import os
import random
import shutil
import time
from pathlib import Path

import pytest

import tfwrap
from tests.support import binaries
from tests.support.files import world_in, write_files
from tests.support.mirror import stand_in
from tests.support.seeds import seeds

CLEAN = 'provider "null" {\n  alias = "a"\n}\n'
FAULTY = 'provider "null" {\n  count = "a"\n}\n'
RELEASES = ("1.5.7", "1.9.8", "1.10.0", "1.15.5")


def imported(box, *args):
    """What the shim imports, beyond what the interpreter does for itself."""
    script = shutil.which("terraform", path=box.env["PATH"])
    python = Path(script).read_text().split()[0].removeprefix("#!")

    def names(*words):
        lines = box.run(python, "-IS", "-X", "importtime", *words).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")}

    return names(script, *args) - names("-c", "pass")


@pytest.mark.parametrize("args", [["plan"], ["plan", "-target=gateway.proxy"], ["version"]])
def test_a_warm_call_imports_only_the_warm_module(box, args):
    box.copy(binaries.CHECKOUT / "examples/gateway")
    box.have("1.9.8", real=False)
    cold = box.terraform(*args)
    again = box.warm_up("terraform", *args)
    assert imported(box, *args) == {"tfwrap", "tfwrap.warm", "tfwrap.base", "tfwrap.base.stamps"}
    assert again.stdout == cold.stdout


class Changes:
    """Everything that can change what the shim decides."""

    def __init__(self, box, rng, package):
        self.box, self.rng, self.package = box, rng, package

    def module_file(self):
        return self.box.project / self.rng.choice((".", "one", "two")) / self.rng.choice(("a.tf", "b.tf"))

    def mend(self):
        """A stopped command leaves no record, so there would be nothing to go stale."""
        for path in (*self.box.root.glob("**/.terraform-version"), *self.box.root.glob("**/.tool-versions")):
            path.unlink()
        for kind in ("last-run", "choices"):
            shutil.rmtree(self.box.store / kind, ignore_errors=True)
        for name in ("a.tf", "b.tf", "one/a.tf", "two/b.tf"):
            self.box.write({name: self.rng.choice((CLEAN, FAULTY))})
        for release in RELEASES:
            self.box.program(self.box.home / ".tfenv/versions" / release / "terraform", stand_in(release))
        managers = self.package / "facts/managers.py"
        managers.write_text(managers.read_text().replace('"versions", "..", "none")', '"versions")'))
        self.box.env |= {"TFWRAP_CHECKS": "warn", "TF_CLI_ARGS_plan": None, "TFENV_TERRAFORM_VERSION": None}

    def edit(self):
        requirement = f'terraform {{\n  required_version = "{self.rng.choice((">= 1.9", "< 1.10", ">= 1.0"))}"\n}}\n'
        self.module_file().write_text(self.rng.choice((CLEAN, CLEAN, FAULTY, requirement)))

    def edit_keeping_size_and_mtime(self):
        for path in sorted(self.box.project.glob("**/[ab].tf")):
            if (text := path.read_text()) in (CLEAN, FAULTY):
                before = path.stat()
                path.write_text(CLEAN if text == FAULTY else FAULTY)
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
                return

    def delete(self):
        for path in self.box.project.glob(f"**/{self.rng.choice('ab')}*.tf"):
            path.unlink()

    def rename(self):
        if paths := sorted(self.box.project.glob("**/[ab].tf*")):
            path = self.rng.choice(paths)
            path.rename(path.with_name(self.rng.choice(("a.tf", "b.tf", "a.tf.bak"))))

    def pin(self):
        folder = self.rng.choice((self.box.project, self.box.project.parent, self.box.home))
        for path in (*folder.glob(".terraform-version"), *folder.glob(".tool-versions")):
            path.unlink()
        if value := self.rng.choice((*RELEASES[1:], "latest", None)):
            name, text = self.rng.choice(((".terraform-version", value), (".tool-versions", f"terraform {value}")))
            (folder / name).write_text(text)

    def retarget(self):
        link = self.box.project / "link"
        target = "two" if os.readlink(link) == "one" else "one"
        link.unlink()
        link.symlink_to(target)

    def environment(self):
        name, values = self.rng.choice(
            (
                ("TFENV_TERRAFORM_VERSION", (None, None, "1.9.8")),
                ("TFWRAP_CHECKS", (None, "off")),
                ("TF_CLI_ARGS_plan", (None, "-target=child", "-help")),
                ("TF_VAR_index", (None, "-1", "1")),
            )
        )
        self.box.env[name] = self.rng.choice(values)

    def waive(self):
        ignored = self.rng.choice(("provider-count", "other"))
        self.box.write({self.rng.choice((".tfwrap.toml", "../.tfwrap.toml")): f'ignore = ["{ignored}"]\n'})

    def install_or_remove(self):
        release = self.rng.choice(RELEASES)
        folder = self.box.home / ".tfenv" / "versions" / release
        shutil.rmtree(folder) if folder.exists() else self.box.program(folder / "terraform", stand_in(release))

    def upgrade_tfwrap(self):
        path, old, new = self.rng.choice(
            (
                (self.package / "rules/builtin/provider-count/rule.toml", 'severity = "error"', 'severity = "warning"'),
                (self.package / "facts/managers.py", '"versions")', '"versions", "..", "none")'),
            )
        )
        text = path.read_text()
        path.write_text(text.replace(new, old) if new in text else text.replace(old, new))


@pytest.mark.parametrize("seed", seeds(1))
def test_a_warm_answer_never_differs_from_a_cold_one(box, seed):
    package = box.root / "site" / "tfwrap"
    shutil.copytree(Path(tfwrap.__file__).parent, package)
    shutil.copytree(binaries.CHECKOUT / "rules", package / "rules/builtin", ignore=shutil.ignore_patterns("bad", "ok"))
    script = Path(shutil.which("terraform", path=box.env["PATH"])).read_text()
    shim = box.program(box.root / "shim", script.replace("sys.path += [", f"sys.path += [{str(package.parent)!r}, "))
    box.have(*RELEASES, real=False)
    box.env["TFWRAP_OFFLINE"] = "1"
    main = 'module "child" {\n  source = "./link"\n}\nvariable "index" {\n  type = number\n  default = 0\n}\n'
    box.write(
        {
            "main.tf": main + 'output "o" {\n  value = element(["a", "b"], var.index)\n}\n',
            "one/x.tf": "",
            "two/x.tf": "",
        }
    )
    (box.project / "link").symlink_to("one")
    rng = random.Random(seed)
    changes = Changes(box, rng, package)
    kinds = [name for name in vars(Changes) if not name.startswith("_") and name not in ("module_file", "mend")]
    felt = dict.fromkeys(kinds, 0)

    def answer():
        result = box.run(shim, "plan", status=None)
        return result.returncode, result.stdout, result.stderr

    # It goes on until each kind of change has twice altered an answer that the warm path had on record.
    for step in range(400):
        if not (wanted := [kind for kind in kinds if felt[kind] < 2]):
            break
        if step % 5 == 0 or answer()[0]:
            changes.mend()
        for _ in range(2):
            time.sleep(0.025)
            before = answer()
        recorded = any((box.store / "cache/warm").glob("*"))
        getattr(changes, kind := rng.choice(wanted))()
        # The cold call starts from the same memory of what last ran, and from no cache.
        runs = {path: path.read_bytes() for path in box.store.glob("*/terraform/*")}
        from_warm = answer()
        shutil.rmtree(box.store, ignore_errors=True)
        write_files(box.root, runs)
        assert from_warm == answer(), kind
        felt[kind] += recorded and from_warm != before
    assert min(felt.values()) >= 2, felt


@pytest.mark.parametrize(("age_ms", "trusted"), [(1, False), (-5000, False), (5000, True)])
def test_a_file_that_changed_within_the_clocks_tick_is_not_trusted(tmp_path, monkeypatch, age_ms, trusted):
    path = tmp_path / "main.tf"
    path.write_text("x")
    monkeypatch.setattr(time, "time_ns", lambda: path.stat().st_ctime_ns + age_ms * 10**6)
    world = world_in(tmp_path)
    world.read(str(path))
    assert world.repeatable == trusted


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:20] + data[:19:-1]])
def test_damaged_caches_change_nothing(box, damage):
    box.copy(binaries.CHECKOUT / "examples/gateway", pin="1.9.8")
    box.have("1.9.8", real=False)
    before = box.warm_up("terraform", "plan", "-target=gateway")
    paths = [path for path in box.store.glob("cache/**/*") if path.is_file()]
    assert {path.parent.name for path in paths} >= {"warm", "outlines"}
    for path in paths:
        path.write_bytes(damage(path.read_bytes()))
    after = box.terraform("plan", "-target=gateway")
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)


def test_secrets_reach_neither_the_caches_nor_the_output(box):
    box.mirror.add_stand_ins("1.10.0")
    box.write(
        {
            "main.tf": 'variable "a" {\n  default = "hunter2"\n}\nvariable "b" {}\n'
            'provider "null" { password = "hunter2" }\n'
            'module "m" {\n  source = "git::https://u:hunter2@example.com/m.git"\n}\n'
            'resource "null_resource" "r" {\n  count = length([var.a, var.b])\n}\n'
            'output "o" { value = try(1) == var.c ? element(["a", "b"], -1) : { token = "hunter2" } }\n',
            "terraform.tfvars": 'b = "hunter2"\n',
        }
    )
    env = {"TF_VAR_c": "hunter2", "TFWRAP_MIRROR": box.mirror.url.replace("//", "//u:hunter2@")}
    result = box.warm_up("terraform", "plan", "-var", "d=hunter2", "-target=null_resource.r.0", env=env)
    assert "element-negative-index" in result.stderr
    shown = result.stderr + box.tfwrap("check", env=env).stdout + box.tfwrap("doctor", env=env).stdout
    assert "127.0.0.1" in shown
    assert "hunter2" not in shown
    assert not any(box.store.glob("cache/warm/*"))  # that finding shows a literal
    box.warm_up("terraform", "plan", "-var", "d=hunter2", env=env | {"TFWRAP_IGNORE": "element-negative-index"})
    assert any(box.store.glob("cache/warm/*"))
    assert not [path for path in box.store.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_a_link_that_led_nowhere_is_noticed_when_its_target_appears(box):
    box.have("1.5.7", "1.9.8", real=False)
    box.write({"../.terraform-version": "1.9.8", "main.tf": ""})
    (box.project / ".terraform-version").symlink_to(box.root / "elsewhere/pin")
    assert box.warm_up("terraform", "version").stdout.startswith("Terraform v1.9.8")
    write_files(box.root, {"elsewhere/pin": "1.5.7"})
    assert box.running() == "1.5.7"


def test_a_file_that_nothing_reads_leaves_the_call_warm(box):
    box.have("1.9.8", real=False)
    box.write({".terraform-version": "1.9.8", "main.tf": ""})
    box.warm_up("terraform", "plan")
    box.write({"notes.txt": "", "../notes.txt": ""})
    assert "tfwrap.shim" not in imported(box, "plan")
