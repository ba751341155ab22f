"""Random histories, on real binaries. TFWRAP_TEST_SEEDS=N plays N of each kind."""

import random
import shutil
from collections import Counter

import pytest

from tests.support.files import write_files
from tests.support.projects import APPLY, NEEDS_1_8, RESOURCE, local_writer, release, requiring
from tests.support.seeds import seeds
from tfwrap.base.versions import parse_constraint, parse_version

RELEASES = ["1.5.7", "1.7.5", "1.8.5", "1.9.8", "1.13.5", "1.15.5"]
# Each branch's pin and required_version.
BRANCHES = [("~> 1.5", ">= 1.0"), ("", ">= 1.5"), ("latest", ">= 1.7"), ("1.7.5", ">= 1.0"), (">= 1.0", "< 1.9")]
EVENTS = {
    "edit": 2,
    "undo": 3,
    "switch_branch": 1,
    "visit_branch": 2,
    "one_off_variable": 2,
    "fmt": 1,
    "version": 1,
    "validate": 1,
    "rename": 2,
    "wipe_cache": 1,
    "new_release": 2,
    "rule_starts_to_match": 1,
    "init_upgrade": 2,
    "swap_names": 2,
    "pin_other_tool": 1,
    "apply": 6,
}


class History:
    def __init__(self, box, rng, backend):
        self.box = box
        self.rng = rng
        self.backend = backend
        self.offered = RELEASES[:1]
        self.announced = ""
        self.seen = Counter()
        self.log = []
        release(box, *self.offered)
        box.env["TFWRAP_RULES"] = str(box.root / "rules")
        (box.root / "rules").mkdir()
        box.write({"main.tf": RESOURCE + (backend.block() if backend else "")})
        self.check_out(rng.choice(BRANCHES[:2]))
        box.terraform("init")
        box.terraform(*APPLY)
        self.new_release()

    def writer(self):
        return self.backend.state()["terraform_version"] if self.backend else local_writer(self.box.project)

    def check_out(self, branch):
        self.branch = pin, constraint = branch
        self.box.write({".terraform-version": pin} | requiring(constraint))

    def branch_allows(self, number):
        constraints = [text for text in self.branch if text not in ("", "latest")]
        return all(parse_constraint(text).allows(parse_version(number)) for text in constraints)

    def edit(self):
        self.box.write({"new.tf": NEEDS_1_8})

    def undo(self):
        for path in (self.box.project / "new.tf", self.box.root / "rules/ban.toml"):
            path.unlink(missing_ok=True)

    def switch_branch(self):
        self.check_out(self.rng.choice(BRANCHES))

    def visit_branch(self):
        own = self.branch
        self.switch_branch()
        self.box.terraform(self.rng.choice(("plan", "validate", "init", "fmt")), status=None)
        self.check_out(own)

    def one_off_variable(self):
        number = self.rng.choice(self.offered)
        value = self.rng.choice((number, number.rpartition(".")[0], f"> {number}"))
        name = self.rng.choice(("TFWRAP_VERSION", "TFENV_TERRAFORM_VERSION", "TFENV_TERRAFORM_DEFAULT_VERSION"))
        self.box.terraform(self.rng.choice(("plan", "validate", "version")), env={name: value}, status=None)

    def fmt(self):
        self.box.terraform("fmt", status=None)

    def version(self):
        self.box.terraform("version", status=None)

    def validate(self):
        self.box.terraform("validate", status=None)

    def rename(self):
        name = self.rng.choice([each for each in ("project", "one", "two") if each != self.box.project.name])
        self.box.project = self.box.project.rename(self.box.project.with_name(name))

    def wipe_cache(self):
        shutil.rmtree(self.box.store / "cache", ignore_errors=True)

    def new_release(self):
        for number in RELEASES[len(self.offered) :][:1]:
            self.offered.append(number)
            release(self.box, number)

    def rule_starts_to_match(self):
        severity = self.rng.choice(("error", "warning"))
        rule = f'title = "t"\nseverity = "{severity}"\nkind = "release"\n[affected]\nterraform = ["{self.writer()}"]\n'
        (self.box.root / "rules/ban.toml").write_text(rule)

    def init_upgrade(self):
        self.box.terraform("init", "-upgrade", status=None)

    def swap_names(self):
        """A neighbour on the newest release takes this project's name, and runs there."""
        place = self.box.project
        neighbour = write_files(place.with_name("next"), {"main.tf": RESOURCE})
        self.box.terraform(*APPLY, cwd=neighbour, env={"TFWRAP_VERSION": self.offered[-1]}, status=None)
        self.rename()
        self.box.terraform("plan", cwd=neighbour.rename(place), status=None)
        shutil.rmtree(place)

    def pin_other_tool(self):
        """Where Terraform is pinned farther up, the nearer pin for OpenTofu stops it."""
        above = self.box.project.parent / ".terraform-version"
        nearer = self.box.project / ".opentofu-version"
        above.write_text(self.offered[-1])
        nearer.write_text("1.11.5")
        pin, _ = self.branch
        if pin:
            self.apply()
        else:
            assert "runs on OpenTofu" in self.box.terraform(*APPLY, status=1).stderr
        above.unlink()
        nearer.unlink()

    def apply(self):
        before = self.writer()
        result = self.box.terraform(*APPLY, status=None)
        after = self.writer()
        # An apply that fails has announced its release, and the shim cannot know that it then wrote nothing.
        self.announced += result.stderr
        if after != before:
            assert not self.branch_allows(before), (before, after, self.log)
            assert f"using Terraform {after} in place of {before}" in self.announced, self.log
            self.seen["changed"] += 1
        if result.returncode == 0:
            self.seen["held back"] += after != self.offered[-1] and self.branch_allows(self.offered[-1])
            self.announced = ""

    def play(self, length):
        for name in [*self.rng.choices(list(EVENTS), list(EVENTS.values()), k=length), "undo", "apply"]:
            self.log.append(name)
            getattr(self, name)()
            self.seen[name] += 1


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
def test_the_release_that_writes_the_state_changes_only_when_asked_and_never_unannounced(box, backend, remote, seed):
    history = History(box, random.Random(f"{seed} {remote}"), backend if remote else None)
    history.apply()
    history.play(45)
    assert history.seen["held back"], "no newer release was ever there to be taken by mistake"
