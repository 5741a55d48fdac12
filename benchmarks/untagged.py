"""Write the untagged text that the bundled models learn from. difftag/bundled/*.md credit each source."""

import html
import re
from argparse import ArgumentParser
from pathlib import Path
from random import Random

parser = ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path, help="nltk_data/corpora")
parser.add_argument("handbook", type=Path, help="the html folder of Debian's debian-handbook")
parser.add_argument("output", type=Path)
options = parser.parse_args()


def read(folder: Path, pattern: str) -> str:
    paths = (path for path in sorted(folder.glob(pattern)) if not path.name.startswith("README"))
    return "\n".join(path.read_text("utf-8", "replace") for path in paths)


def prose(line: str, french: bool) -> str:
    """Undo a corpus's own tokenisation, so that the treebank's can be applied."""
    line = " ".join(html.unescape(line).replace("``", '"').replace("''", '"').replace("`", "'").split())
    line = re.sub(r"(?i)\b([cdjlmnst]|\w*qu) ?' ", r"\1'", line) if french else line
    line = re.sub(r'" ([^"]*) "', r'"\1"', line)
    return re.sub(r" (?=[.,;:!?)%]|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[($]) ", "", line, flags=re.I)


def write(name: str, lines, words: int = 10**9) -> None:
    """A paragraph for each line, in a random order, up to so many words."""
    lines, count = (
        sorted(
            {line for line in (prose(line, name.startswith("fr")) for line in lines) if line and "\ufffd" not in line}
        ),
        0,
    )
    Random(0).shuffle(lines)
    with (options.output / f"{name}.txt").open("w", encoding="utf-8") as file:
        for line in lines:
            count += line.count(" ") + 1
            file.write(f"{line}\n\n" if count <= words else "")


corpora = options.corpora
options.output.mkdir(parents=True, exist_ok=True)
write("en_masc", re.sub(r"_[^\s_]+(?=\s)", "", read(corpora, "masc_tagged/*/*.txt")).splitlines())
reviews = re.findall("##(.*)", read(corpora, "product_reviews_?/*.txt"))
reviews += re.findall(r"(?m)^(?![<*]|\d_).+", read(corpora, "comparative_sentences/labeledSentences.txt"))
write("en_reviews", reviews + re.findall("s>(.*)</", read(corpora, "pros_cons/*.txt"))[::5])
write("en_framenet", re.findall("<text>(.*?)</text>", read(corpora, "framenet_v17/[fl]u*/*.xml")), 1_200_000)
# This sample of Europarl has lost every œ, so the sentences that had one go.
lost = re.compile(r"\b(uvr\w+|vux?|cur|manuvre\w*)\b")
europarl = read(corpora, "europarl_raw/french/*").splitlines()
write("fr_europarl", (line for line in europarl if not lost.search(line)))
paragraphs = re.findall(r'(?s)<div class="para">(.*?)</div>', read(options.handbook, "fr-FR/*.html"))
write("fr_handbook", (text for p in paragraphs if not re.search(r"\b(the|and|is)\b", text := re.sub("<[^>]*>", "", p))))
