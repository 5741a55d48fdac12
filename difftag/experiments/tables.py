"""A summary of runs as a table: for reading, or as CSV, Markdown or LaTeX. A user's text stays text in each."""

import csv
import io
import re
from typing import Any

from difftag.formats.delimited import as_text

Row = dict[str, Any]

_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {c: f"\\char{ord(c)}{{}}" for c in "\\~^"} | {"±": "$\\pm$"}
_COSTS = {"parameters": "parameters", "train_seconds": "training, s", "words_per_second": "words/s"}


def readable(rows: list[Row]) -> list[list[Any]]:
    """The header, then the rows, with the figures rounded."""
    keys = _keys(rows)
    table: list[list[Any]] = [[*keys, "measure", "seeds", "score", "fewer errors, % [95%]", *_COSTS.values()]]
    for row in rows:
        missing = f" (missing: {', '.join(row['missing_seeds'])})" * bool(row["missing_seeds"])
        score = " ± ".join(f"{row[key]:.2f}" for key in ("mean", "standard_deviation") if row[key] is not None)
        reduction = row["error_reduction"] and "{percent:.1f} [{low:.1f}, {high:.1f}]".format(**row["error_reduction"])
        named = [row["settings"].get(key) or None for key in keys]
        table.append(
            [*named, row["measure"], f"{len(row['seeds'])}{missing}", score or None, reduction, *map(row.get, _COSTS)]
        )
    return table


def as_csv(rows: list[Row]) -> str:
    keys, plain, ends = _keys(rows), ["measure", "mean", "standard_deviation", *_COSTS], ("percent", "low", "high")
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(
        [*map(_no_formula, keys), "seeds", "missing_seeds", *plain, *(f"error_reduction_{end}" for end in ends)]
    )
    for row in rows:
        cells = [
            *map(row["settings"].get, keys),
            len(row["seeds"]),
            " ".join(row["missing_seeds"]),
            *map(row.get, plain),
        ]
        writer.writerow(map(_no_formula, [*cells, *map((row["error_reduction"] or {}).get, ends)]))
    return text.getvalue()


def as_markdown(rows: list[Row]) -> str:
    header, *body = (
        [re.sub(r"[\\|*`<&]|\](?=\()|\b_|_\b", r"\\\g<0>", _text(x)) for x in row] for row in readable(rows)
    )
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *body])


def as_latex(rows: list[Row]) -> str:
    """For the booktabs package."""
    table = readable(rows)
    header, *body = (" & ".join(_text(x).translate(str.maketrans(_LATEX)) for x in row) + " \\\\" for row in table)
    layout = ("l" * (len(_keys(rows)) + 1)).ljust(len(table[0]), "r")
    return "\n".join(
        [f"\\begin{{tabular}}{{{layout}}}", "\\toprule", header, "\\midrule", *body, "\\bottomrule", "\\end{tabular}\n"]
    )


def _keys(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row["settings"]))


def _text(value: Any) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else " ".join(value.split())


def _no_formula(value: Any) -> Any:
    return as_text(value) if isinstance(value, str) else value
