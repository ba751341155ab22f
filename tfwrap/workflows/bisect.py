"""Finding the first release on which a command fails. Each trial runs in a copy of the project."""

import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.versions import Version, newest_first
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import find_lock
from tfwrap.language.tree import data_folder
from tfwrap.workflows.explain import flatten
from tfwrap.workflows.session import Root, Session

_HARMLESS = (
    *("init", "get", "validate", "plan", "graph", "console", "fmt", "version", "modules", "output", "show"),
    *("providers", "providers schema", "state list", "state show", "state pull", "workspace list", "workspace show"),
)
_MOVES_STATE = ("migrate-state", "force-copy")
_SAMPLES = 5  # of the bad release, to learn how often it fails
_MOST_TRIALS = 25
_MISS = 0.002  # the chance of taking a bad release for good that more trials are not worth lowering


class Trial(NamedTuple):
    failed: bool
    output: str


def refuse_harm(invocation: Invocation) -> None:
    if invocation.subcommand not in _HARMLESS or any(map(invocation.enabled, _MOVES_STATE)):
        raise UsageError(
            f"bisect runs its command many times, so it takes only one that changes no infrastructure or state: "
            f"{', '.join(_HARMLESS)}"
        )


class Bisection:
    def __init__(
        self, session: Session, root: Root, invocation: Invocation, symptom: str | None, log: Callable[[str], None]
    ) -> None:
        self.world = session.world
        self.root = root
        self.releases = session.releases(root)
        self.config = session.configuration(root, invocation)
        self.invocation = invocation
        self.symptom = symptom
        self.log = log

    def run(self, good: Version, bad: Version, repeat: int | None) -> tuple[Version, Version, str]:
        """The last good release, the first bad one, and what that printed."""
        releases = self._between(good, bad)
        samples = [self._trial(bad) for _ in range(repeat or _SAMPLES)]
        while not repeat and len(samples) < _MOST_TRIALS and not any(trial.failed for trial in samples):
            samples.append(self._trial(bad))
        failures = [trial for trial in samples if trial.failed]
        if not failures:
            raise TfwrapError(f"the command did not fail on {bad} in {len(samples)} trials")
        self.log(f"{bad}: bad ({len(failures)} of {len(samples)} trials)")
        # A cautious estimate: five failures out of five may still be a fault that shows on most runs only.
        chance = len(failures) / (len(samples) + 1)
        repeat = repeat or min(math.ceil(math.log(_MISS) / math.log(1 - chance)), _MOST_TRIALS)
        if failure := self._failure(good, repeat):
            raise TfwrapError(f"the command fails on {good} too: {failure.output[-400:]}")
        low, high, output = 0, len(releases) - 1, failures[0].output
        while high - low > 1:
            middle = (low + high) // 2
            if failure := self._failure(releases[middle], repeat):
                high, output = middle, failure.output
            else:
                low = middle
        return releases[low], releases[high], output

    def _between(self, good: Version, bad: Version) -> list[Version]:
        """From good to bad, whichever is the newer."""
        offered, _ = self.releases.obtainable()
        usable = {v for v in offered if not v.pre and all(each.allows(v) for each in self.config.requirements)}
        ordered = newest_first({*usable, good, bad})
        start, end = ordered.index(good), ordered.index(bad)
        return ordered[start : end + 1] if start < end else ordered[end : start + 1][::-1]

    def _failure(self, version: Version, repeat: int) -> Trial | None:
        failure = next((trial for _ in range(repeat) if (trial := self._trial(version)).failed), None)
        self.log(f"{version}: {'bad' if failure else f'good ({repeat} trials)'}")
        return failure

    def _trial(self, version: Version) -> Trial:
        binary = self.releases.install(version, find_lock(self.world, *self.root)).path
        environ = {name: value for name, value in self.world.environ.items() if name != "TF_DATA_DIR"}
        environ |= {"TF_INPUT": "0", "CHECKPOINT_DISABLE": "1"}
        args = [arg for arg in self.invocation.args if not arg.startswith("-chdir=")]
        needs_init = self.invocation.subcommand not in ("init", "get", "fmt", "version")
        with tempfile.TemporaryDirectory(prefix="tfwrap-bisect-") as scratch:
            root = self._copy(scratch)
            for words in [["init"], args] if needs_init else [args]:
                # What TF_CLI_ARGS* adds was vetted for the user's command only.
                own = {k: v for k, v in environ.items() if words is args or not re.search("|".join(_MOVES_STATE), v)}
                done = subprocess.run(
                    [binary, *words], cwd=root, env=own, stdin=subprocess.DEVNULL, capture_output=True, check=False
                )
                output = flatten((done.stdout + done.stderr).decode(errors="replace"))
                changes = done.returncode == 2 and words is args and self.invocation.enabled("detailed-exitcode")
                if failed := done.returncode != 0 and not changes:
                    break
        return Trial(re.search(self.symptom, output) is not None if self.symptom else failed, output)

    def _copy(self, scratch: str) -> str:
        """The root and its local modules, placed as they are to each other. Links are followed, not copied."""
        data = data_folder(self.world, self.root.directory)
        folders = [folder.path for folder in self.config.folders if not folder.path.startswith(data + os.sep)]
        top = os.path.commonpath(folders)
        skipped = shutil.ignore_patterns(".git", ".terraform", ".terragrunt-cache", os.path.basename(data))
        root = os.path.normpath(os.path.join(scratch, "project", os.path.relpath(self.root.directory, top)))
        try:
            for folder in folders:
                if not any(folder.startswith(other + os.sep) for other in folders):
                    copy = os.path.join(scratch, "project", os.path.relpath(folder, top))
                    shutil.copytree(folder, copy, ignore=skipped, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            os.makedirs(os.path.join(root, ".terraform"))
            for name in ("environment", "terraform.tfstate"):  # the workspace, and the backend's settings
                if self.world.is_file(os.path.join(data, name)):
                    shutil.copy(os.path.join(data, name), os.path.join(root, ".terraform"))
        except OSError as error:
            raise TfwrapError(f"cannot copy the project for a trial: {str(error)[:300]}") from None
        return root
