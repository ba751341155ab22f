"""The [rehearsal] table."""

import pytest

from tfwrap.base.errors import UsageError
from tfwrap.base.world import World
from tfwrap.facts.rehearsal_settings import read_rehearsal_settings


def settings_of(tmp_path, text, root="envs/prod"):
    (tmp_path / root).mkdir(parents=True, exist_ok=True)
    (tmp_path / ".tfwrap.toml").write_bytes(text.encode())
    return read_rehearsal_settings(World({}, str(tmp_path)), str(tmp_path / root))


def test_a_roots_own_settings_beat_a_pattern_and_that_beats_the_rest(tmp_path):
    text = (
        '\ufeff[Rehearsal]\r\ninit = ["-var=a=all"]\r\nplan = ["-var=a=all"]\r\nWorkspaces = "all"\r\n'
        '[Rehearsal."./envs/prod/"]\r\nplan = "-var \'a=own value\'"\r\n'
        '[Rehearsal."envs/*"]\r\ninit = [" -var=a=pattern "]\r\nplan = ["-var=a=pattern"]\r\n'
        '[Rehearsal."envs/dev"]\r\nworkspaces = ["dev"]\r\n'
    )
    settings = settings_of(tmp_path.resolve(), text)
    assert (settings.init, settings.plan, settings.workspaces) == (
        ("-var=a=pattern",),
        ("-var", "a=own value"),
        ("all",),
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rehearsal = 1", "must be a table"),
        ("[rehearsal]\nplans = []", "plans is not a setting"),
        ("[rehearsal]\nplan = [1]", "must be a list of strings"),
        ("[rehearsal]\ntimeout = 0", "must be a number of seconds"),
        ("[rehearsal.envs.prod]\nplan = []", 'write its path in quotes, as in [rehearsal."envs/prod"]'),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, words):
    with pytest.raises(UsageError) as error:
        settings_of(tmp_path.resolve(), text)
    assert words in str(error.value)
