"""Small files that are wanted as plain values, such as Terragrunt's settings."""

from typing import Any

from tfwrap.language.values import UNKNOWN


def read_plain(source: bytes, is_json: bool) -> dict[str, Any]:
    """The top-level arguments. Whatever needs evaluating is UNKNOWN. Raises ValueError if it does not parse."""
    if is_json:
        from tfwrap.language.json_depth import load_json

        document = load_json(source)
        if not isinstance(document, dict):
            raise ValueError("expected an object")
        return document
    import hcl2

    text = source.decode("utf-8-sig")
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
        if any(_is_computed(key) for key in value):
            return UNKNOWN
        return {key: _known(item) for key, item in value.items()}
    return UNKNOWN if _is_computed(value) else value


def _is_computed(value: object) -> bool:
    return isinstance(value, str) and ("${" in value or "%{" in value or value.startswith("<<"))
