"""An error of the binary, as a report shows it."""

import pytest

from tests.support import binaries
from tests.support.comparing import compared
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


@pytest.mark.parametrize(
    ("detail", "shown"),
    [
        ('An argument named "s3_bucket" is not expected here. Did you mean "S3-buckets"?', None),
        ('This object does not have an attribute named "ipv6_cidr_blocks".', None),
        ('A managed resource "aws_s3_bucket" "logs2_a" has not been declared.', None),
        ('"s3_key": conflicts with filename', None),
        ('expected one of ["t3_micro"], got "sk_live_4e2"', 'expected one of ["..."], got "..."'),
        ('The argument "not a name" is wrong.', 'The argument "..." is wrong.'),
    ],
)
def test_a_name_stays_readable_and_a_value_does_not(detail, shown):
    completed = Completed(1, b"", f"Error: Wrong\n\n{detail}\n".encode())
    assert failure_of(Phase.VALIDATE, completed, Secrets(), str).errors == (("Wrong", shown or detail, "", 0),)


@pytest.mark.parametrize("release", ["0.12.31", "1.9.8", "1.15.5", "tofu 1.11.5"])
def test_three_removed_inputs_are_found_in_one_run(box, release):
    names = ("s3_bucket", "enable_ipv6_dns", "Legacy-name")
    call = "".join(f"  {name} = 1\n" for name in names)
    variables = "".join(f'variable "{name}" {{}}\n' for name in names)
    box.write({"main.tf": f'module "m" {{\n  source = "./m"\n{call}}}\n', "m/main.tf": variables})
    failure = compared(box, release, {"m/main.tf": "\n"}).failure
    assert failure.errors == tuple(
        ("Unsupported argument", f'An argument named "{name}" is not expected here.', "main.tf", line)
        for line, name in enumerate(names, 3)
    )
    assert (failure.message, failure.place) == (str(failure.errors[0]), "main.tf:3")


@pytest.mark.parametrize("is_unit", [False, True])
def test_of_the_errors_that_only_a_plan_finds_just_those_about_names_keep_their_detail(box, is_unit):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    main = 'variable "a" {\n  default = { b = "hunter2" }\n}\n'
    box.write({"main.tf": main} | ({"terragrunt.hcl": ""} if is_unit else {}))
    more = 'output "x" {\n  value = var.a.s3_bucket\n}\noutput "y" {\n  value = tonumber(var.a.b)\n}\n'
    failure = compared(box, "1.9.8", {"more.tf": more}).failure
    assert (failure.step, failure.errors) == (
        Phase.PLAN,
        (
            ("Unsupported attribute", 'This object does not have an attribute named "s3_bucket".', "more.tf", 2),
            ("Invalid function argument", "", "more.tf", 5),
        ),
    )
