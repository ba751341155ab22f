"""The `tfwrap` command. Called as `terraform` or `tofu`, or with either as its first word, it is the shim."""

import sys

_SHIMS = ("terraform", "tofu")


def main() -> None:
    program, *words = sys.argv
    name = program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    if name not in _SHIMS and words:
        name, *words = words
    if name in _SHIMS:
        from tfwrap import warm

        warm.main(name, words)
    from tfwrap.cli import run

    run()


if __name__ == "__main__":
    main()
