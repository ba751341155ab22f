"""The `terraform` and `tofu` entry point, past the warm start in tfwrap.warm."""
