"""mise's pins, against the real mise."""

import json
import os
import random
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import rewrite_pin, write_files
from tests.support.seeds import seeds
from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.world import World
from tfwrap.facts.pins import default_pin, winning_pin

NAMES = """
mise.toml .mise.toml mise.local.toml .mise.local.toml .tool-versions .config/mise.toml .config/mise/config.toml
.config/mise/mise.toml .mise/config.toml mise/config.toml .mise/config.local.toml .config/mise.local.toml
.config/mise/conf.d/a.toml .config/mise/conf.d/b.toml mise.prod.toml .mise.prod.toml mise.ci.toml
mise.prod.local.toml .config/mise.ci.toml mise/config.prod.toml
""".split()
GLOBAL_NAMES = ["config.toml", "mise.toml", "config.local.toml", "config.prod.toml", "conf.d/a.toml"]


def layout(rng):
    """Files under the home directory. Every pin in them has a release of its own."""
    numbers = iter(f"1.{minor}.{rng.randrange(9)}" for minor in range(20, 200))
    paths = [folder + rng.choice(NAMES) for folder in rng.choices(("repo/", "repo/live/"), k=rng.randint(0, 5))]
    paths += [f".config/mise/{name}" for name in rng.sample(GLOBAL_NAMES, rng.randint(0, 2))]
    paths += rng.sample([".tool-versions", "mise.toml"], rng.randint(0, 1))
    files = {"repo/live/main.tf": ""}
    for path in paths:
        number = next(numbers)
        line = number.rpartition(".")[0]
        if not path.endswith(".toml"):
            files[path] = rng.choice((f"node 20\nterraform {number} # why\n", "node 20\n"))
            continue
        files[path] = rng.choice(
            (
                f'[tools]\nterraform = "{number}"\n',
                f'[tools]\nterraform = ["{number}", "1.1.9"]\n',
                f'[tools.terraform]\nversion = "{number}"\n',
                f'[tools]\nterraform = {{ prefix = "{line}" }}\n',
                f'[tools]\nterraform = "{line}"\n',
                f'[vars]\ntf = "{number}"\n[tools]\nterraform = "{{{{ vars.tf }}}}"\n',
                f'[vars]\ntf = "{number}"\n',
                f"[tools]\nterraform = \"{{{{ get_env(name='WANTED', default='{number}') }}}}\"\n",
                f'[tools]\nterraform = {{ version = "{number}", os = ["linux", "macos"] }}\n',
                '[tasks.plan]\nrun = "terraform plan"\n',
            )
        )
        # This mise ignores the lock for a `prefix`. Later ones read it, and so does tfwrap.
        if f'terraform = "{line}"' in files[path] and rng.random() < 0.7:
            lock = rng.choice(("mise.lock", "mise.lock", "mise.local.lock", "mise.prod.lock"))
            files[os.path.join(os.path.dirname(path), lock)] = f'[[tools.terraform]]\nversion = "{number}"\n'
    return files


def variables(rng, home):
    options = {
        "MISE_ENV": (None, "prod", "prod,ci", "ci,prod"),
        "MISE_TERRAFORM_VERSION": (*[None] * 9, "1.2.3"),
        "MISE_CEILING_PATHS": (*[None] * 9, str(home / "repo")),
        "MISE_LOCKFILE": (*[None] * 9, "false"),
        "WANTED": (None, "1.3.4"),
    }
    chosen = {name: rng.choice(values) for name, values in options.items()}
    return {name: value for name, value in chosen.items() if value} | {"HOME": str(home)}


def by_mise(environ, home):
    quiet = {"MISE_OFFLINE": "1", "MISE_TRUSTED_CONFIG_PATHS": str(home), "MISE_DISABLE_UPDATE_WARNING": "1"}
    quiet |= {"PATH": os.defpath, "HTTPS_PROXY": environ["REFUSING"], "MISE_USE_VERSIONS_HOST": "0"}
    command = [binaries.program("mise"), "ls", "--current", "--json", "terraform"]
    done = subprocess.run(command, cwd=home / "repo/live", env=environ | quiet, capture_output=True, check=True)
    entries = json.loads(done.stdout)
    listed = [entry["version"].removeprefix("prefix:") for entry in entries if entry.get("source")]
    return next((version for version in listed if version != "1.1.9"), None)


def by_tfwrap(environ, folder):
    world = World(environ, str(folder))
    pin = winning_pin(world, TERRAFORM, str(folder)) or default_pin(world, TERRAFORM, str(folder))
    return pin and pin.spec.text.removeprefix("prefix:")


def test_generated_layouts_give_the_version_that_mise_takes(tmp_path, outside):
    rng = random.Random(7)
    answers = set()
    for index in seeds(80):
        files = layout(rng)
        home = write_files(tmp_path / str(index), files)
        environ = variables(rng, home) | {"REFUSING": outside.url}
        if sum(path.startswith(".config") for path in files) > 1:
            # Past a ceiling, this mise reads the global files in reverse order. Later ones do not.
            environ.pop("MISE_CEILING_PATHS", None)
        expected = by_mise(environ, home)
        assert by_tfwrap(environ, home / "repo/live") == expected, (files, environ)
        answers.add(expected)
    assert len(answers) > 15


def pin_in(folder, files, **environ):
    write_files(folder, files)
    return winning_pin(World(environ, str(folder)), TERRAFORM, str(folder))


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("{{ exec(command='touch ran') }}", "only vars.NAME"),
        ("{% if true %}1.5.7{% endif %}", "a template statement"),
        ("{{ vars.missing }}", "vars.missing has no value"),
        ("{{ vars.loop }}", "refer to each other"),
        ("{{ env.TOKEN }}", "TOKEN does not hold a version"),
    ],
)
def test_a_template_that_cannot_be_worked_out_is_an_error_that_names_it(tmp_path, value, reason):
    text = f'[vars]\nloop = "{{{{ vars.loop }}}}"\n[tools]\nterraform = "{value}"\n'
    with pytest.raises(TfwrapError, match=f"^mise.toml:4: .*{reason}") as raised:
        pin_in(tmp_path, {"mise.toml": text}, TOKEN="hunter2")
    assert "hunter2" not in str(raised.value)
    assert not (tmp_path / "ran").exists()


def test_a_pin_in_a_variable_is_rewritten_where_the_variable_is_set(tmp_path):
    files = {"mise.toml": '[vars]\ntf = "1.5.7"\n', "sub/mise.toml": '[tools]\nterraform = "{{vars.tf}}"\n'}
    write_files(tmp_path, files)
    rewrite_pin(tmp_path / "sub", pin_in(tmp_path / "sub", {}), "1.9.8")
    assert (tmp_path / "mise.toml").read_text() == '[vars]\ntf = "1.9.8"\n'


def test_mises_own_lock_is_left_for_mise_to_change(tmp_path):
    files = {"mise.toml": '[tools]\nterraform = "1.5"\n', "mise.lock": '[[tools.terraform]]\nversion = "1.5.2"\n'}
    pin = pin_in(tmp_path, files)
    assert (str(pin.spec.exact), pin.source) == ("1.5.2", "mise.lock:2")
    with pytest.raises(TfwrapError, match="mise upgrade"):
        rewrite_pin(tmp_path, pin, "1.5.7")


@pytest.mark.parametrize(
    "files",
    [
        {".tool-versions": "# caf\xe9\nnodejs 20\n".encode("latin-1")},
        {".tool-versions": "nodejs 20\n".encode("utf-16")},
        {"mise.toml": "[tools\nnode = "},
        {".tfswitch.toml": "bin = \xe9".encode("latin-1")},
        {"root.hcl": "# caf\xe9\nlocals {".encode("latin-1")},
    ],
)
def test_a_file_that_says_nothing_about_terraform_never_stops_a_command(box, files):
    box.have("1.9.8", real=False)
    box.write(files)
    assert box.running() == "1.9.8"


def test_a_stray_byte_beside_the_pin_does_not_hide_it(tmp_path):
    assert str(pin_in(tmp_path, {".tool-versions": b"# caf\xe9\nterraform 1.5.7\n"}).spec.exact) == "1.5.7"
    with pytest.raises(TfwrapError, match="not UTF-8"):
        pin_in(tmp_path, {".tool-versions": "terraform 1.5.7\n".encode("utf-16")})


def test_with_the_tool_disabled_in_mise_its_activation_leaves_the_shim_first(box):
    box.program(box.home / ".local/share/mise/installs/terraform/1.5.7/terraform", binaries.real("1.5.7").read_bytes())
    box.write({"mise.toml": '[tools]\nterraform = "1.5.7"\n'})
    env = {"MISE_OFFLINE": "1", "MISE_TRUSTED_CONFIG_PATHS": box.root}
    script = f'eval "$({binaries.program("mise")} activate bash)"; command -v terraform; tfwrap doctor; terraform -v'
    shadowed = box.run("bash", "-c", script, env=env).stdout
    assert shadowed.startswith(str(box.home / ".local/share/mise"))
    assert "set MISE_DISABLE_TOOLS=terraform" in shadowed
    ours = box.run("bash", "-c", script, env=env | {"MISE_DISABLE_TOOLS": "terraform"}).stdout
    assert "is first on PATH" in ours
    assert "\nTerraform v1.5.7" in ours
