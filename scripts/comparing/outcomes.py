"""What one binary makes of many cases, in few processes."""

import json
import re
import subprocess
from bisect import bisect_right
from collections.abc import Callable, Mapping
from pathlib import Path

from scripts.comparing.cases import PRELUDE, Case

ERROR = "error"
CRASH = "crash"
_BATCH = 1000
_SECONDS = 300
_RESULT = re.compile(r'^  "c(\d+)" = (.*?)(?=^  "c\d+" = |^\}\n?\Z)', re.M | re.S)
_ERROR_LINE = re.compile(r"^Error: .*\n\n  on main\.tf line (\d+)", re.M)

Outcomes = dict[int, str]  # by the case's index
Attempt = Callable[[dict[int, Case]], Outcomes | None]


class Runner:
    def __init__(self, binary: Path, folder: Path, environment: Mapping[str, str]) -> None:
        self.binary = binary
        self.folder = folder
        self.environment = environment

    def expressions(self, cases: list[Case]) -> list[str]:
        return _in_batches(cases, self._evaluate)

    def configurations(self, cases: list[Case]) -> list[str]:
        (self.folder / "empty").mkdir(exist_ok=True)
        (self.folder / "empty" / "main.tf").write_text('output "a" {\n  value = 1\n}\n')
        return _in_batches(cases, self._plan)

    def run(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.binary, *args],
            cwd=self.folder,
            env={**self.environment, "TF_CLI_ARGS": "-no-color", "TF_INPUT": "0"},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )

    def _evaluate(self, cases: dict[int, Case]) -> Outcomes | None:
        """Evaluate the cases in `console`, which shows each value's type and its sensitive parts."""
        members = "".join(f'    c{index} = try({case.text}, "!{ERROR}")\n' for index, case in cases.items())
        (self.folder / "main.tf").write_text(f"{PRELUDE}locals {{\n  all = {{\n{members}  }}\n}}\n", encoding="utf-8")
        printed = self.run("console", stdin="local.all\n").stdout
        outcomes = {int(index): _plain(text) for index, text in _RESULT.findall(printed)}
        return outcomes if outcomes.keys() == cases.keys() else None

    def _plan(self, cases: dict[int, Case]) -> Outcomes | None:
        """Plan the cases, taking out those on the lines that a failed plan names, until the rest can be planned."""
        outcomes: Outcomes = {}
        left = dict(cases)
        while left:
            first_lines = self._write(left)
            done = self.run("get")
            if done.returncode == 0:
                done = self.run("plan", "-out=saved")
            if done.returncode == 0:
                return outcomes | self._planned_outputs(left)
            indexes = list(left)
            lines = [int(line) for line in _ERROR_LINE.findall(done.stderr)]
            if not lines:
                return None
            for line in lines:
                failed = indexes[bisect_right(first_lines, line) - 1]
                outcomes[failed] = ERROR
                left.pop(failed, None)
        return outcomes

    def _write(self, cases: dict[int, Case]) -> list[int]:
        text = PRELUDE
        first_lines = []
        for index, case in cases.items():
            first_lines.append(text.count("\n") + 1)
            text += case.text.replace("NAME", f"c{index}")
        (self.folder / "main.tf").write_text(text, encoding="utf-8")
        return first_lines

    def _planned_outputs(self, cases: dict[int, Case]) -> Outcomes:
        changes = json.loads(self.run("show", "-json", "saved").stdout).get("output_changes", {})
        outcomes = {}
        for index in cases:
            change = changes.get(f"c{index}", {})
            # How much of a partly unknown value is shown differs by release.
            unknown = "true" in json.dumps(change.get("after_unknown"))
            outcomes[index] = "(known after apply)" if unknown else json.dumps(change.get("after"), sort_keys=True)
        return outcomes


def _in_batches(cases: list[Case], attempt: Attempt) -> list[str]:
    """Run the cases in batches. One that gives no answer, as after a crash, is halved until the cause is alone."""
    outcomes: Outcomes = {}
    pending = [range(start, min(start + _BATCH, len(cases))) for start in range(0, len(cases), _BATCH)]
    while pending:
        batch = pending.pop()
        answers = attempt({index: cases[index] for index in batch})
        if answers is not None:
            outcomes.update(answers)
        elif len(batch) == 1:
            outcomes[batch.start] = CRASH
        else:
            middle = len(batch) // 2
            pending += [batch[:middle], batch[middle:]]
    return [outcomes[index] for index in range(len(cases))]


def _plain(printed: str) -> str:
    """Strip what differs only in how `console` prints."""
    text = re.sub(r"\n\s*", " ", printed.strip()).replace("(sensitive value)", "(sensitive)")
    return ERROR if text == f'"!{ERROR}"' else text
