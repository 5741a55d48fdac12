"""CoNLL-U's MISC field: `Key=Value` items between bars. A bar in a value is written as UDPipe writes it."""

from collections.abc import Mapping

from difftag.text.record import BLANK


def value_in(misc: str, key: str) -> str:
    return f"|{misc}".partition(f"|{key}=")[2].partition("|")[0].replace(r"\p", "|") or BLANK


def with_keys(miscs: list[str], keyed: Mapping[str, list[str]]) -> list[str]:
    """Set keys in MISC cells: in place, or else at the end. BLANK or an empty value removes its key."""
    for key, values in keyed.items():
        prefix = f"{key}="
        if "|" in "".join(values):
            values = [value.replace("|", r"\p") for value in values]
        miscs = [
            prefix + value if misc == BLANK and value and value != BLANK else _with_key(misc, prefix, value)
            for misc, value in zip(miscs, values, strict=True)
        ]
    return miscs


def _with_key(misc: str, prefix: str, value: str) -> str:
    new = [prefix + value] if value and value != BLANK else []
    if prefix not in misc:
        return "|".join([misc, *new] if misc else new)
    items = misc.split("|")
    place = next((i for i, item in enumerate(items) if item.startswith(prefix)), len(items))
    return "|".join(items[:place] + new + [item for item in items[place:] if not item.startswith(prefix)]) or BLANK
