"""Making a user's text safe to show in a terminal."""

_CONTROLS = [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in [*_CONTROLS, *range(0xDC00, 0xDD00)]}


def inert(text: str) -> str:
    """With control characters spelt out, except for tabs and newlines."""
    return text.translate(_ESCAPES)
