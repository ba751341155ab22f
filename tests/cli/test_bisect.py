import pytest

from tests.mirror import PLATFORM, stand_in, zipped

RULE = "import-for-each-single-resource"


def test_bisect_finds_the_first_bad_release_and_leaves_the_project_alone(box):
    box.have("1.7.5", "1.8.5", "1.9.8", "1.10.0")
    box.copy(f"{RULE}/bad")
    box.write({"call.tf": 'module "m" {\n  source = "../shared"\n}\n', "../shared/main.tf": ""})
    before = sorted(box.project.parent.rglob("*"))
    args = ["--good", "1.7.5", "--bad", "1.10.0", "--", "validate"]
    output = box.tfwrap("bisect", *args, env={"TFWRAP_OFFLINE": "1"}).stdout
    assert output.startswith("first bad release: Terraform 1.10.0 (last good: 1.9.8)")
    assert f"this looks like {RULE}" in output
    assert sorted(box.project.parent.rglob("*")) == before


def test_bisect_repeats_trials_for_a_flaky_fault(box):
    flaky = f'[ "$1" = init ] && exit\necho >> {box.root}/runs\n[ $(($(grep -c "" {box.root}/runs) % 4)) != 0 ]\n'
    for patch in range(8):
        script = stand_in(f"1.9.{patch}") + (flaky.encode() if patch >= 3 else b"")
        box.mirror.add(f"1.9.{patch}", {f"{PLATFORM}.zip": zipped({"terraform": script})})
    box.write({"main.tf": ""})
    assert "1.9.3 (last good: 1.9.2)" in box.tfwrap("bisect", "--good", "1.9.0", "--bad", "1.9.7", "--", "plan").stdout
    assert (
        "did not fail on 1.9.2"
        in box.tfwrap("bisect", "--good", "1.9.0", "--bad", "1.9.2", "--", "plan", status=1).stderr
    )


@pytest.mark.parametrize(
    "line",
    [
        "apply",
        "destroy",
        "test",
        "refresh",
        "state rm a.b",
        "taint a.b",
        "init -force-copy",
        "workspace new x",
        "future",
    ],
)
def test_bisect_refuses_commands_that_change_things(box, line):
    stderr = box.tfwrap("bisect", "--good", "1.5.7", "--bad", "1.9.8", "--", *line.split(), status=2).stderr
    assert "changes no infrastructure or state" in stderr
