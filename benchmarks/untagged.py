"""Write the untagged text and the word list that the bundled models learn from. Their cards credit each source."""

import html
import re
from argparse import ArgumentParser
from pathlib import Path
from random import Random

parser = ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path, help="nltk_data/corpora")
parser.add_argument("handbook", type=Path, help="the html folder of Debian's debian-handbook")
parser.add_argument("jieba", type=Path, help="the dict.txt of Debian's python3-jieba")
parser.add_argument("output", type=Path)
options = parser.parse_args()


def read(folder: Path, pattern: str, encoding: str = "utf-8") -> str:
    paths = (path for path in sorted(folder.glob(pattern)) if not path.name.startswith("README"))
    return "\n".join(path.read_text(encoding, "replace") for path in paths)


def prose(line: str, language: str) -> str:
    """Undo a corpus's own tokenisation, so that the treebank's can be applied."""
    line = " ".join(html.unescape(line).replace("``", '"').replace("''", '"').replace("`", "'").split())
    line = re.sub(r"(?i)\b([cdjlmnst]|\w*qu) ?' ", r"\1'", line) if language == "fr" else line
    line = re.sub(r" ?' (?=[ns]\b)", "'", line) if language == "nl" else line
    line = re.sub(r'" ([^"]*) "', r'"\1"', line)
    return re.sub(r" (?=[.,;:!?)%]|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[($]) ", "", line, flags=re.I)


def write(name: str, lines, words: int = 10**9) -> None:
    """A paragraph for each line, in a random order, up to so many words."""
    cleaned = {prose(line, name[:2]) for line in lines}
    kept, count = sorted(line for line in cleaned if line and "\ufffd" not in line), 0
    Random(0).shuffle(kept)
    with (options.output / f"{name}.txt").open("w", encoding="utf-8") as file:
        for line in kept:
            count += line.count(" ") + 1
            file.write(f"{line}\n\n" if count <= words else "")


def handbook(locale: str) -> list[str]:
    """Its paragraphs, less those that are still in English."""
    paragraphs = re.findall(r'(?s)<div class="para">(.*?)</div>', read(options.handbook, f"{locale}/*.html"))
    return [text for p in paragraphs if not re.search(r"\b(the|and|is)\b", text := re.sub("<[^>]*>", "", p))]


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
write("fr_handbook", handbook("fr-FR"))
write("nl_europarl", read(corpora, "europarl_raw/dutch/*").splitlines(), 400_000)
write("pt_europarl", read(corpora, "europarl_raw/portuguese/*").splitlines(), 250_000)
chronicles = read(corpora, "machado/cronica/*", "latin-1")
write("pt_machado", (text for text in re.split(r"\n\s*\n", chronicles) if text.count(" ") > 15), 100_000)
write("pt_handbook", handbook("pt-BR"), 50_000)
entries = sorted(map(str.split, options.jieba.read_text("utf-8").splitlines()), key=lambda entry: -int(entry[1]))
commonest = [word for word, *_ in entries if 1 < len(word) < 5][:100_000]
(options.output / "zh_words.txt").write_text("\n".join(commonest) + "\n", "utf-8")
