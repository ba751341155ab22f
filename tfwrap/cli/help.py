"""What `--help` says: the commands by job, a command's options by purpose, and its examples."""

import inspect
from typing import Any

from typer.core import TyperCommand

JOBS = {
    "Run the binary": {
        "terraform, tofu": "Run the project's release, after checking the command.",
        "setup": "Write the terraform and tofu shims.",
        "which": "Show the release that would run here, and why.",
        "targets": "List the addresses in this project.",
    },
    "Upgrade": {
        "upgrade": "Move the release, providers or modules to the newest whose plans agree.",
        "rehearse": "Judge the versions that a branch or a bot has moved.",
        "fix": "Rewrite your files so that they run on a release.",
    },
    "Find faults": {
        "check": "Report the known faults that a configuration would meet.",
        "lower-bounds": "Try a module on the oldest versions that it allows.",
        "explain": "Match the output on stdin to a known fault.",
        "bisect": "Find the first version on which a command fails.",
        "rules": "List the rules, or describe one.",
        "doctor": "Say what is wrong with this set-up.",
    },
    "Choose a release": {
        "pin": "Set this project's release.",
        "lock": "Record the release, or the modules, in .tfwrap.lock.",
        "use": "Set your default release.",
    },
    "Manage the releases on this machine": {
        "install": "Download and verify releases.",
        "add": "Take a binary that you trust into the store.",
        "list": "List the releases on this machine, or on the server.",
        "uninstall": "Remove releases from the store.",
        "prune": "Remove the releases that nothing uses, and the caches.",
        "mirror": "Write a static, signed mirror of some releases.",
    },
}
COMMANDS = {name: summary for job in JOBS.values() for name, summary in job.items() if "," not in name}
EXAMPLES = {
    "upgrade": {
        "": "Move the release.",
        "--all --bump --fix": "Move everything, also past a range, and edit the code to suit.",
        "--module vpc --to 5.21.0": "Move one module to one version.",
        "-r --providers --dry-run": "See how far the providers of every root could go.",
        "-- -var-file=prod.tfvars": "Give a flag to `plan`.",
    },
    "rehearse": {
        "": "Judge the changes that you have not committed.",
        "--base origin/main": "Judge a branch.",
        "--base origin/main --fix": "Make the edits that its versions need.",
    },
    "check": {
        "": "Check this folder on its own release.",
        "-r --version 1.15": "See which roots are ready for Terraform 1.15.",
        "-- plan -target=module.db": "Check one command.",
    },
    "fix": {"--version 1.15 --diff": "See the edits that Terraform 1.15 needs.", "-r": "Fix every root."},
    "lower-bounds": {"": "Check the module in this folder.", "-r --fix": "Raise each false bound of every module."},
    "bisect": {
        "--good 1.9.8 --bad 1.10.3 -- plan": "Find the release that breaks `plan`.",
        "--provider aws --good 5.0.0 --bad 5.100.0 --compare-plans": "Find the version that changes the plan.",
    },
    "pin": {"1.9.8": "Run this release.", "1.9": "Run a 1.9.x release."},
    "lock": {"": "Give the whole team this release.", "--modules": "Give them the same modules too."},
}


class HelpfulCommand(TyperCommand):
    """A command whose options stand under the heading that each names as its `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and record[1]:
                own = "Arguments" if parameter.param_type_name == "argument" else "Options"
                groups.setdefault(getattr(parameter, "rich_help_panel", None) or own, []).append(record)
        for title, records in sorted(groups.items(), key=lambda group: group[0] == "Options"):
            with formatter.section(title):
                formatter.write_dl(records)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if self.name not in EXAMPLES:
            return
        with formatter.section("Examples"):
            for arguments, purpose in EXAMPLES[self.name].items():
                formatter.write_text(f"# {purpose}")
                formatter.write(f"  tfwrap {self.name} {arguments}".rstrip() + "\n")


def description(name: str, docstring: str | None) -> str:
    return f"{COMMANDS[name]}\n\n{inspect.cleandoc(docstring or '')}"
