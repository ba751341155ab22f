import json
import random
import re
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import write_files
from tfwrap.base.versions import newest_first, parse_constraint, parse_version


@pytest.mark.parametrize(
    ("text", "allowed", "refused"),
    [
        ("1.5", ["1.5.0"], ["1.5.1"]),
        ("= 1.5", ["1.5.0"], ["1.5.7"]),
        ("~> 1.5.0", ["1.5.0", "1.5.9"], ["1.4.9", "1.6.0"]),
        ("~> 1.5", ["1.5.0", "1.15.0"], ["1.4.9", "2.0.0"]),
        ("~> 1", ["1.0.0", "3.0.0"], ["0.15.5"]),
        ("= 1.1.9, = 1.1.9", ["1.1.9"], ["1.1.8"]),
        (">=1.9,!=1.10.0,<v2", ["1.9.0", "1.10.1"], ["1.10.0", "2.0.0"]),
        (">= 1.10.0", ["1.10.0-rc1"], ["1.9.8"]),
    ],
)
def test_constraints_mean_what_go_version_says(text, allowed, refused):
    constraint = parse_constraint(text)
    assert [each for each in allowed + refused if constraint.allows(parse_version(each))] == allowed


def test_releases_sort_by_number_with_prereleases_before_their_release():
    order = ["1.10.0", "1.10.0-rc10", "1.10.0-rc2", "1.10.0-beta1", "1.10.0-alpha20240606", "1.9.8", "0.11.15-oci"]
    assert list(map(str, newest_first(map(parse_version, sorted(order))))) == order


def generated_constraint(rng, version):
    def term():
        numbers = [max(number + rng.choice((0, 0, 0, 1, -1)), 0) for number in (*version.core, 0)]
        text = ".".join(map(str, numbers[: rng.choice((1, 2, 2, 3, 3, 3, 4))]))
        operator = rng.choice(("", "=", "!=", ">", "<", ">=", "<=", "~>", "~>", "~>"))
        return rng.choice(("", " ")) + operator + rng.choice(("", " ", "  ")) + rng.choice(("", "", "v")) + text

    return ",".join(term() for _ in range(rng.choice((1, 1, 2))))


@pytest.mark.parametrize("release", ["0.13.7", "1.5.7", "1.10.0", "1.15.5", "tofu 1.9.1", "tofu 1.11.5"])
def test_generated_constraints_agree_with_the_real_binary(release, tmp_path):
    version = parse_version(release.split()[-1])
    rng = random.Random(release)
    texts = [generated_constraint(rng, version) for _ in range(400)]
    write_files(tmp_path, {"main.tf": "".join(f'terraform {{ required_version = "{text}" }}\n' for text in texts)})
    command = [binaries.real(release), "validate", "-json"]
    output = subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True).stdout
    diagnostics = json.loads(output)["diagnostics"]
    assert all(re.match("Unsupported .* version", each["summary"]) for each in diagnostics)
    refused = {texts[each["range"]["start"]["line"] - 1] for each in diagnostics}
    assert 50 < len(refused) < 350
    assert {text for text in texts if not parse_constraint(text).allows(version)} == refused


def test_fuzzed_text_is_refused_or_is_safe_in_a_path():
    rng = random.Random(1)
    pieces = [
        "1",
        "10",
        ".",
        ".",
        "..",
        "/",
        "\\",
        "-",
        "rc1",
        "v",
        " ",
        ",",
        "~>",
        ">=",
        "+",
        "\0",
        "٣",
        "\n",
        "1.2.3",
    ]
    accepted = 0
    for _ in range(20_000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 6)))
        if constraint := parse_constraint(text):
            assert constraint.allows(parse_version("1.2.3")) in (True, False)
        if version := parse_version(text):
            accepted += 1
            assert re.fullmatch(r"[0-9a-z.-]+", str(version))
            assert ".." not in str(version)
            assert parse_version(str(version)) == version
    assert accepted > 100
