"""Drawing the layout of a repository, and one edit to it. `layout_files.py` gives each choice its files."""

from typing import NamedTuple

FOLDERS = [
    *(".", "infra", "envs/prod/eu", ".infra", ".github/live", "my infra/größe", "docs/site"),
    *("modules/live", "test/live", "node_modules/live", "live.md"),
]
STATES = ["local", "committed", "local backend", "http", "workspace", "withheld"]
PINS = [".terraform-version", "in the root", ".tool-versions", "mise.toml", "none"]
RUNNERS = ["unit", "unit with a source", "unit with a computed source", "stack", "stack with a source"]
BYSTANDERS = ["none", "none", "another root", "an example", "a library"]
CLONES = ["fresh", "fresh", "working tree", "worktree", "from the root", "behind the base"]
EDITS = ["harmful"] * 5 + ["harmless"] * 5 + ["broken", "comment"]

# How a version is given by one block, which can then lie anywhere.
BLOCK_SPELLINGS = {
    "module": [
        *("git tag", "git commit", "shallow git tag", "fork", "archive", "wrapper"),
        *("registry", "registry range", "registry subfolder"),
    ],
    "provider": ["exact", "upper bound", "provider block", "bound removed", "from a remote module"],
    "release": ["required_version"],
}
PLACES = [
    *("root", "json", "crlf", "override", "override added", "override removed", "other file", "tofu twin"),
    *("linked file", "file link moved", "inner module", "inner module of two calls", "outer module", "deep module"),
    *("linked module", "submodule", "renamed root", "renamed module", "renamed call", "call moved inside"),
    *("rewritten root", "file linked from a submodule"),
]
UNIT_PLACES = ["generated", "generated from a file", "generated from a template", "beside the unit"]
_EARLY_VARIABLES = (
    *("variable", "local", "tfvars", "auto.tfvars.json", "variable of an inner module"),
    *("the pipeline's tfvars", "the settings' tfvars", "by workspace", "by listed workspace"),
)
# How a version is given by other files.
FILE_SPELLINGS = {
    "module": [
        *("vendored", "folder link", "folder made a link", "submodule commit", "submodule address", "module lock"),
        *("link made a folder", "link on the way", "code linked from a submodule"),
        *_EARLY_VARIABLES,
    ],
    "provider": ["lock", "lock removed", "lock added", "linked lock"],
    "release": ["pin", "nearer pin added", "nearer pin removed", "pin link", "other tool"],
}
# How Terragrunt comes by a remote source.
SOURCES = [
    *("literal", "json", "local", "format", "file", "yaml", "tfvars", "other config", "include", "exposed include"),
    *("include changed", "overridden", "get_env", "run_cmd", "feature", "by folder", "registry"),
    *("nearer file added", "vendored source", "linked source", "source in a submodule", "was no unit"),
    *("input", "var file"),
]
STACK_SOURCES = ["values", "remote template", "other template", "inner stack", "values from a file", "renamed unit"]

_UNLIKE_A_COPY = (
    "linked file",
    "file link moved",
    "linked module",
    "file linked from a submodule",
)  # Terragrunt copies the code
_OUTSIDE_THE_ROOT = ("outer module", "deep module", "submodule")
_IN_OTHER_FOLDERS = [place for place in PLACES if "module" in place or place == "call moved inside"]
_RENAMED = ("renamed root", "rewritten root")


class Layout(NamedTuple):
    subject: str  # module, provider or release
    spelling: str
    edit: str
    place: str = "root"
    runner: str = "plain"
    tool: str = "terraform"
    folder: str = "infra"
    state: str = "local backend"
    pin: str = ".terraform-version"
    has_lock: bool = False
    bystander: str = "none"
    clone: str = "fresh"

    def __str__(self):
        chosen = [value for name, value in self._asdict().items() if value != self._field_defaults.get(name)]
        return ", ".join("lock" if value is True else value for value in chosen)

    @property
    def has_all_the_evidence(self):
        """False where the repository lacks something that the pipeline gives, so that 3 is a fair answer."""
        is_like_a_test = self.folder.startswith("test/") and "backend" not in self.state and self.state != "http"
        lacks = [
            self.state == "withheld",
            self.spelling in ("the pipeline's tfvars", "by workspace", "was no unit"),
            self.spelling == "remote template" and self.pin == "none" and self.tool == "tofu",
            # What only a test calls may be a root whose state a platform holds.
            is_like_a_test and (self.place in _IN_OTHER_FOLDERS or self.spelling in FILE_SPELLINGS["module"]),
        ]
        return not any(lacks)

    @property
    def has_early_variables(self):
        return self.spelling in _EARLY_VARIABLES or (self.runner == "remote unit" and self.spelling in SOURCES[-2:])


def drawn(rng):
    subject = rng.choice(["module"] * 3 + ["provider", "release"])
    kind = rng.choice(["block"] * 3 + ["files"] * 2 + ["terragrunt"] * (2 if subject == "module" else 0))
    while True:
        layout = Layout(
            subject=subject,
            spelling=rng.choice((FILE_SPELLINGS if kind == "files" else BLOCK_SPELLINGS)[subject]),
            edit=rng.choice(EDITS),
            place=rng.choice(PLACES + UNIT_PLACES * 3) if kind == "block" else "root",
            runner=rng.choice(["plain"] * 8 + RUNNERS),
            tool=rng.choice(["terraform", "tofu"]),
            folder=rng.choice(FOLDERS),
            state=rng.choice(STATES),
            pin=rng.choice(PINS),
            has_lock=rng.random() < 0.5,
            bystander=rng.choice(BYSTANDERS),
            clone=rng.choice(CLONES),
        )
        if kind == "terragrunt":
            spelling = rng.choice(SOURCES + STACK_SOURCES)
            layout = layout._replace(spelling=spelling, runner="remote unit" if spelling in SOURCES else "remote stack")
        if can_be_run(layout):
            return layout


def can_be_run(layout):
    """False for choices that the real programs refuse together, or that make no sense together."""
    subject, spelling, place, runner = layout.subject, layout.spelling, layout.place, layout.runner
    is_plain, is_stack = runner == "plain", "stack" in runner
    is_call = subject == "module" or spelling == "from a remote module"
    is_local_state = layout.state in ("local", "committed")
    is_by_lock = spelling in FILE_SPELLINGS["provider"] and subject == "provider"
    refused = [
        not is_plain and (layout.folder == "." or layout.state not in ("local backend", "http")),
        not is_plain and place in (*_UNLIKE_A_COPY, *_RENAMED),
        not is_plain and spelling in (*FILE_SPELLINGS["module"], "linked lock") and not runner.startswith("remote"),
        is_stack and (is_by_lock or place == "beside the unit"),
        runner in ("unit", "stack") and place in (*_OUTSIDE_THE_ROOT, "beside the unit"),
        is_plain and place in UNIT_PLACES,
        place in _RENAMED and (layout.folder == "." or is_local_state or layout.state == "workspace"),
        place in ("renamed call", "call moved inside") and not is_call,
        place == "tofu twin" and layout.tool != "tofu",
        place.startswith("override") and spelling == "bound removed",
        place == "inner module of two calls" and spelling == "provider block",
        layout.has_early_variables and layout.pin == "none",
        is_by_lock and not layout.has_lock,
        spelling == "lock added" and layout.edit == "harmful",  # the base would take the same version
        spelling.endswith(" workspace") and (layout.state != "workspace" or layout.tool != "tofu"),
        spelling == "required_version" and place.startswith("override") and layout.edit != "harmless",
        place == "rewritten root" and layout.state == "withheld",
        layout.edit == "broken" and (is_by_lock or spelling in _NEVER_BROKEN),
        spelling in FILE_SPELLINGS["release"] and layout.pin == "none",
        spelling.startswith("nearer pin") and (layout.folder == "." or layout.pin == "in the root"),
        spelling == "other tool" and (layout.tool == "tofu" or not is_plain),
        spelling == "required_version" and layout.pin != "none",
        layout.bystander == "an example" and (not is_plain or layout.has_early_variables),
        layout.bystander == "an example" and spelling == "provider block",
        layout.clone == "from the root" and layout.bystander == "another root" and layout.folder == ".",
    ]
    return not any(refused)


_NEVER_BROKEN = (
    *("git commit", "bound removed", "upper bound", "registry range", "module lock"),
    *("submodule commit", "submodule address", "link made a folder"),
    *("code linked from a submodule", "source in a submodule"),
)
