"""Which format a file looks like. This only words error messages, and never decides how a file is read."""

from collections import Counter

from difftag.config.names import FormatName
from difftag.formats.delimited import fields_of, guess_delimiter

_LINES = 300


def likely_format(text: str) -> FormatName:
    """From the start of a file."""
    all_lines = text.replace("\r", "").split("\n", _LINES)[:_LINES]
    lines = [line for line in all_lines if line.strip() and not line.startswith("#")]
    tokens = [token for line in lines for token in line.split()]
    if not lines:
        return "raw"
    if lines[0].lstrip().startswith("{"):
        return "jsonl"
    if 2 * sum(line.count("\t") == 9 for line in lines) > len(lines):
        return "conllu"
    if sum("/" in token[1:] for token in tokens) > 0.9 * len(tokens):
        return "slash"
    has_markup = any(line.startswith(("<s>", "<s ", "<text", "<doc")) for line in lines)
    words = [line for line in lines if not (has_markup and line.startswith("<"))] or lines
    delimiter = guess_delimiter(words)
    rows = [fields_of(line, delimiter) for line in words]
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    is_regular = count >= 0.9 * len(rows) and len(rows) > 3
    if width == 1:
        is_table = is_regular and not any(" " in line or len(line) > 50 for line in words)
    else:
        repeats_tags = len({row[-1] for row in rows if row}) < 0.6 * len(rows)
        is_table = is_regular and (delimiter == "\t" or (repeats_tags and width <= 12))
    if has_markup:
        return "vertical" if is_table else "xml"
    return "columns" if is_table else "raw"
