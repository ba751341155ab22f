"""A drawn layout as a real repository: applied, committed and edited. And what the real binary plans in its clones."""

import os
import re
import shutil

from tests.rehearsal.layout_files import LOCK, RELEASES, Draft, Link, Submodule, call, module_code, requiring_tls
from tests.rehearsal.layout_units import INCLUDE, add_terragrunt_files
from tests.support import binaries
from tests.support.bumping import publish
from tests.support.files import write_files
from tests.support.registries import Repository
from tests.support.upgrading import git, only_have

_QUIET = r"No changes\.|Plan: 0 to add, 0 to change, 0 to destroy"


class Remotes:
    """The modules that a layout may call, and the backend that holds its state."""

    def __init__(self, box, layout, registry, backend):
        self._box = box
        self._registry = registry
        modules, needing_tls = Repository(box.root / "modules"), Repository(box.root / "needing-tls")
        self.git, self.needing_tls = modules.source, needing_tls.source
        self.registry_host = registry.url.removeprefix("https://")
        registry.files["/.well-known/terraform.json"] = b'{"modules.v1": "/modules/"}'
        self.commits = {}
        for version in ("1.0.0", "1.0.1", "2.0.0"):
            files = {f"{folder}main.tf": module_code(version) for folder in ("", "sub/", "unit/")}
            files |= {"unit/terragrunt.hcl": INCLUDE, "wrapper/main.tf": call(f"{self.git}?ref=v{version}").hcl}
            self.commits[version] = modules.commit(files, f"v{version}")
        for version in ("4.1.0", "4.2.0", "4.2.1") if layout.spelling == "from a remote module" else ():
            needing_tls.commit({"main.tf": requiring_tls(version).hcl}, f"v{version}")
        self.state_path = box.root / "state" / "prod.tfstate"
        kind, name, value = ("http", "address", f"{backend.url}/prod")
        if layout.state != "http":
            kind, name, value = ("local", "path", self.state_path)
        setting = f'{name} = "{value}"'
        self.backend_block = {"local backend": setting, "http": setting, "withheld": ""}.get(layout.state)
        if self.backend_block is not None:
            self.backend_block = f'terraform {{\n  backend "{kind}" {{\n    {self.backend_block}\n  }}\n}}\n'
        self.backend_block = self.backend_block or ""
        generate = 'generate = { path = "generated_backend.tf", if_exists = "overwrite" }'
        self.remote_state_block = (
            f'remote_state {{\n  backend = "{kind}"\n  {generate}\n  config = {{ {setting} }}\n}}\n'
        )

    def fork(self, version):
        path = self._box.root / f"fork-{version}"
        if version in self.commits and not path.exists():
            Repository(path).commit({"main.tf": module_code(version)}, "stable")
        return f"git::file://{path}"

    def archive(self, version):
        name = f"db-{version.replace('.', '')}.zip"
        if version in self.commits:
            self._registry.add_archive(name, {"main.tf": module_code(version)})
        return f"{self._registry.url}/archives/{name}"

    def publish(self, subject, version):
        """A new version is published only after the old one was applied, so that a range takes it."""
        if subject == "provider" and version != "9.9.9":
            publish(self._registry, "tls", version)
        elif version in self.commits:
            files = {"main.tf": module_code(version), "sub/main.tf": module_code(version)}
            self._registry.add_module("acme/db/null", version, files)


class EditedRepository:
    """`box.project` has the base on the branch `main`, and the edit on the branch `edit`."""

    def __init__(self, box, layout, registry, backend):
        self.box = box
        self.layout = layout
        self.remotes = Remotes(box, layout, registry, backend)
        self.before, self.after = (Draft(layout, self.remotes, is_after=each) for each in (False, True))
        self._planned = {}
        for draft in (self.before, self.after):
            self._planned[draft] = draft.root if layout.runner == "plain" else add_terragrunt_files(draft)
        self._prepare_machine(registry)
        self._make_base()
        self.remotes.publish(layout.subject, self.after.version)
        self.base_is_quiet = self._is_quiet(self.before, self.clone("base"))
        self._make_edit()

    def _prepare_machine(self, registry):
        box, layout = self.box, self.layout
        releases = {f"{tool} {version}" for tool, versions in RELEASES.items() for version in versions}
        if layout.pin == "none" and layout.subject != "release":  # so the only one is what runs
            releases = {f"{tool} {versions[0]}" for tool, versions in RELEASES.items()}
        only_have(box, *releases)
        (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
        box.env |= registry.environment() | {"TG_TF_REGISTRY_TOKEN": "s3cr3t-t0ken"}
        write_files(box.home, {".gitconfig": '[protocol "file"]\nallow = always\n'})

    def _make_base(self):
        draft, top = self.before, self.box.project
        git(self.box, "git init -q -b main")
        self.remotes.publish(self.layout.subject, draft.old)
        self._write(draft, {})
        self._init(draft, top)
        if self.layout.spelling == "module lock":
            self.box.tfwrap("lock", "--modules", cwd=top / draft.root)
        if self.layout.state == "workspace":
            write_files(top / draft.root, {"terraform.tfstate.d/prod/.keep": "", ".terraform/environment": "prod"})
        self._run(draft, top, "apply", "-auto-approve")
        if self.layout.spelling == "lock added":
            (top / draft.root / LOCK).unlink()
        self._keep_linked_lock(draft)
        git(self.box, "git add -A; git commit -qm base")

    def _make_edit(self):
        draft, top, layout = self.after, self.box.project, self.layout
        git(self.box, "git checkout -qb edit")
        if draft.root != self.before.root:
            (top / self.before.root).rename(top / draft.root)
        self._write(draft, self.before.files)
        if draft.is_edited and layout.spelling == "lock removed":
            (top / draft.root / LOCK).unlink()
        elif draft.is_edited and layout.spelling == "module lock":
            self.box.tfwrap("upgrade", "--module", "m", "--to", draft.version, "--force", cwd=top / draft.root)
        elif draft.is_edited and layout.subject == "provider" and layout.has_lock:  # as a bot brings it up to date
            self._init(draft, top, "-upgrade")
            self._keep_linked_lock(draft)
        git(self.box, "git add -A; git commit -qm edit")

    def _keep_linked_lock(self, draft):
        """`init` replaces a link with a file, so the people who share one lock put the link back."""
        lock, shared = self.box.project / draft.root / LOCK, self.box.project / "locks" / LOCK
        if self.layout.spelling == "linked lock" and not lock.is_symlink():
            shared.parent.mkdir(exist_ok=True)
            lock.replace(shared)
            lock.symlink_to(os.path.relpath(shared, lock.parent))

    def _write(self, draft, earlier):
        top = self.box.project
        for name in earlier.keys() - draft.files.keys():
            (top / name).unlink(missing_ok=True)
            if (top / name).parent.is_dir() and not os.listdir((top / name).parent):
                (top / name).parent.rmdir()
        for name, content in draft.files.items():
            if earlier.get(name) == content:
                continue
            if isinstance(content, Submodule):
                self._write_submodule(name, content)
            elif isinstance(content, Link):
                (top / name).parent.mkdir(parents=True, exist_ok=True)
                (top / name).unlink(missing_ok=True)
                (top / name).symlink_to(os.path.relpath(top / content.target, (top / name).parent))
            else:
                write_files(top, {name: content})

    def _write_submodule(self, name, submodule):
        upstream = Repository(self.box.root / f"submodule-{submodule.upstream}")
        upstream.commit(submodule.files)
        if not (self.box.project / name).exists():
            git(self.box, f"git submodule add -q {upstream.path} {name}")
            return
        git(self.box, f"git config -f .gitmodules submodule.{name}.url {upstream.path}")
        git(self.box, f"git fetch -q {upstream.path} main; git checkout -q FETCH_HEAD", cwd=self.box.project / name)

    def clone(self, name):
        """A fresh clone of the present branch, with the states that git ignores."""
        top = self.box.root / name
        git(self.box, f"git clone -q --recurse-submodules . {top}")
        return self._with_states(top)

    def _with_states(self, top):
        root = self.box.project / self.before.root
        for state in (*root.glob("terraform.tfstate"), *root.glob("terraform.tfstate.d/*/*.tfstate")):
            write_files(top, {state.relative_to(self.box.project): state.read_bytes()})
        return top

    def rehearse(self):
        """Run `tfwrap rehearse` where the layout says, as a pipeline or a person would."""
        box, folder, base = self.box, self.box.project, "HEAD^"
        match self.layout.clone:
            case "fresh":
                folder = self.clone("ci")
            case "from the root":
                folder = self.clone("ci") / self.after.root
            case "working tree":  # which was initialised on the base, and whose edit is not yet committed
                git(box, "git reset -q HEAD^")
                base = "HEAD"
            case "worktree":
                git(box, f"git worktree add -q --detach {box.root}/ci")
                folder = self._with_states(box.root / "ci")
                git(box, "git submodule sync -q; git submodule update -q --init", cwd=folder)
            case "behind the base":  # whose branch has gone on since
                folder, base = self.clone("ci"), "later"
                git(box, "git branch later $(git commit-tree -m later -p HEAD^ $(git mktree </dev/null))", cwd=folder)
        return box.tfwrap("rehearse", "--base", base, "--no-blame", cwd=folder, status=None)

    def edit_is_quiet(self):
        return self._is_quiet(self.after, self.clone("edit"))

    def _is_quiet(self, draft, top):
        """True if `init` and `plan` succeed, and the plan changes no object."""
        workspace = "prod" if self.layout.state == "workspace" else None
        if self._init(draft, top, workspace=workspace).returncode != 0:
            return False
        planned = self._run(draft, top, "plan", workspace=workspace, status=None)
        shutil.rmtree(top)
        return planned.returncode == 0 and re.search(_QUIET, planned.stdout) is not None

    def _init(self, draft, top, *flags, workspace=None):
        if "stack" in self.layout.runner:
            generated = self.box.run("terragrunt", "stack", "generate", cwd=top / draft.root, status=None)
            if generated.returncode != 0:
                return generated
        if self.layout.state == "withheld":  # only the pipeline knows where the state is
            flags += (f"-backend-config=path={self.remotes.state_path}",)
        return self._run(draft, top, "init", *flags, workspace=workspace, status=0 if draft is self.before else None)

    def _run(self, draft, top, *args, workspace=None, status=0):
        binary = binaries.real(f"{draft.tool} {draft.release}")
        env = {"TG_TF_PATH": binary, "TG_NON_INTERACTIVE": "true", "TG_TF_FORWARD_STDOUT": "true"}
        env |= {"TF_WORKSPACE": workspace, "TF_CLI_ARGS": "-no-color"}
        is_unit = (top / self._planned[draft]).glob("terragrunt.hcl*")
        command = ["terragrunt", "run", "--"] if any(is_unit) else [binary]
        if self.layout.spelling.endswith(" tfvars"):
            args += ("-var-file=prod.tfvars",)
        if self.layout.spelling == "module lock":  # which only the shim heeds
            command = [draft.tool]
        return self.box.run(*command, *args, cwd=top / self._planned[draft], env=env, status=status)
