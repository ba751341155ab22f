"""The `tfwrap` command. Called as `terraform` or `tofu`, or with either as its first word, it is the shim."""

import sys


def main() -> None:
    name = sys.argv[0].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    words = [name, *sys.argv[1:]] if name in ("terraform", "tofu") else sys.argv[1:]
    if words and words[0] in ("terraform", "tofu"):
        from tfwrap import warm

        warm.main(words[0], words[1:])
    from tfwrap.cli import run

    run()


if __name__ == "__main__":
    main()
