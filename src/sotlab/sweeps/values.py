"""Swept values as a user types them."""

from contextlib import suppress


def as_typed(value: object) -> str:
    """Give each value one spelling: null, true, and 5 for 5.0 or 5e0."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    with suppress(ValueError):
        return f"{float(str(value)):.12g}"
    return str(value)


def parse_baseline(baseline: str) -> dict[str, str]:
    words = (word.partition("=") for word in baseline.replace(",", " ").split())
    return {key: as_typed(value) for key, _, value in words}
