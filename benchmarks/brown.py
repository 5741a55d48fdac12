"""Write the Brown corpus as untagged CoNLL-U: python brown.py nltk_data/corpora/brown > brown.conllu"""

import sys
from pathlib import Path

for path in sorted(Path(sys.argv[1]).glob("c[a-r][0-9][0-9]")):
    for line in path.read_text("ascii").splitlines():
        if words := [token.rpartition("/")[0] for token in line.split()]:
            print("".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in enumerate(words, 1)))
