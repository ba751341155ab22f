import difflib
import random
import subprocess

from tfwrap.report.patch import patch


def edited(generator, lines):
    lines = list(lines)
    for _ in range(generator.randint(1, 6)):
        at = generator.randint(0, len(lines))
        taken = lines[at : at + generator.randint(0, 2)]
        del lines[at : at + len(taken)]
        elsewhere = generator.randint(0, len(lines))
        lines[elsewhere:elsewhere] = generator.choice([[], taken, [b"new\n"], [b"}\n"]])
    return lines


def test_git_applies_the_patch_of_any_edit(tmp_path):
    generator = random.Random(1)
    patches, expected = b"", {}
    for number in range(200):
        choices = [b"}\n", b"\n", b"a = 1\r\n", *(b"line %d\n" % n for n in range(40))]
        lines = generator.choices(choices, [20, 10, 5, *[1] * 40], k=generator.randint(1, 60))
        before = b"".join(lines) + generator.choice([b"", b"last"])
        after = b"".join(edited(generator, lines)) + generator.choice([b"\n", b"last"])
        if after != before:
            (tmp_path / f"{number}.tf").write_bytes(before)
            patches += patch(b"%d.tf" % number, before, after)
            expected[f"{number}.tf"] = after
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patches, cwd=tmp_path, check=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == expected


def test_scattered_changes_give_the_hunks_that_difflib_does():
    old = [b"line %d\n" % number for number in range(60)]
    new = [b"changed\n" if number in (0, 20, 24, 59) else line for number, line in enumerate(old)]
    theirs = difflib.diff_bytes(difflib.unified_diff, old, new, b"a/main.tf", b"b/main.tf")
    assert patch(b"main.tf", b"".join(old), b"".join(new)) == b"".join(theirs)
