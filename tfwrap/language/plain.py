"""HCL that is wanted as plain values: tfvars files and Terragrunt's settings."""

from typing import Any

from tfwrap.language.values import UNKNOWN


def read_plain(source: bytes, is_json: bool) -> dict[str, Any]:
    """The top-level arguments. Whatever needs evaluating is UNKNOWN. Raises ValueError if it does not parse."""
    text = source.decode("utf-8-sig")
    if is_json:
        import json

        try:
            values = json.loads(text)
        except RecursionError:
            raise ValueError("nested too deeply") from None
        if not isinstance(values, dict):
            raise ValueError("expected an object")
        return values
    import hcl2

    options = hcl2.SerializationOptions(strip_string_quotes=True, with_comments=False)
    try:
        return {name: _known(value) for name, value in hcl2.loads(text, serialization_options=options).items()}
    except Exception as error:  # the library has no error type of its own
        line = getattr(error, "line", None)
        raise ValueError(f"syntax error at line {line}" if line else "syntax error") from None


def _known(value: Any) -> Any:
    if isinstance(value, list):
        return [_known(item) for item in value]
    if isinstance(value, dict):
        return UNKNOWN if UNKNOWN in map(_known, value) else {key: _known(item) for key, item in value.items()}
    if isinstance(value, str) and ("${" in value or "%{" in value or value.startswith("<<")):
        return UNKNOWN
    return value
