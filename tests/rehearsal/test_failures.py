"""An error of the binary, as a report shows it."""

from tfwrap.binaries.running import Completed
from tfwrap.rehearsal.failures import Phase, Secrets, failure_of

ERROR = b"""
Error: Invalid value: got hunter2

  on main.tf line 3, in locals:
   3:   a = "in the source"
    | var.x is "in the values"

The argument "role_arn" is "Quoted Value", hunter2 or https://me:pw@host/?token=abc.
"""


def test_an_error_is_shown_without_its_values():
    def message(step):
        return failure_of(step, Completed(1, b"", ERROR), Secrets(lambda: ["hunter2"]), str).message

    assert message(Phase.PLAN) == "Invalid value (main.tf:3)"
    assert message(Phase.VALIDATE) == (
        'Invalid value: got ... (main.tf:3): The argument "role_arn" is "...", ... or https://host/?token=...'
    )
