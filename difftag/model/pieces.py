"""How pretrained knowledge sees words: as rows of its own vocabulary. Row 0 is padding, and id i is row i + 1."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from difftag.arrays import Bools, Ints
from difftag.text.batches import positions_of, starts_of

MAX_PIECES = 8
"""A word of more pieces is seen as its first ones and its last."""


def word_costs(pieces: Ints) -> Ints:  # (words,)
    """How much work each word is for a network: its pieces (words, P) if a pretrained encoder reads them, else 1."""
    return np.maximum((pieces > 0).sum(1), 1)


@dataclass(frozen=True)
class WordList:
    """The words of a vector file. A word that is missing gets its lower case's row, or else none."""

    words: list[str]

    @property
    def size(self) -> int:
        return len(self.words) + 1

    def encode(self, forms: list[str]) -> Ints:  # (words, 1)
        row = self._rows.get
        return np.array([row(word) or row(word.lower(), 0) for word in forms], np.int64)[:, None]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(1, self.size), strict=True))


@dataclass(frozen=True)
class Subwords:
    """A Hugging Face tokenizer, applied to each word alone."""

    tokenizer: str  # its JSON
    size: int
    unknown: int  # the row of a word with no pieces, and of any piece that is a control token
    controls: list[int]
    opening: list[int]  # the rows around a sentence
    closing: list[int]
    window: int  # the most rows that the encoder reads at once
    pooling: str = "first"  # a word is read at its first piece, or at both its `ends`

    @staticmethod
    def describe(tokenizer: dict[str, Any]) -> str:
        """A tokenizer's description, as the compact JSON that this class holds."""
        return json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))

    def ids(self, forms: list[str]) -> list[Ints]:
        """All the pieces of each word, as the tokenizer numbers them."""
        ids, owners = self._cut(forms)
        return np.split(ids, np.searchsorted(owners, np.arange(1, len(forms))))

    def encode(self, forms: list[str]) -> Ints:  # (words, MAX_PIECES)
        ids, owners = self._cut(forms)
        rows = ids + 1
        places = np.minimum(positions_of(np.bincount(owners)), MAX_PIECES - 1)
        pieces = np.zeros((len(forms), MAX_PIECES), np.int64)
        pieces[:, 0] = self.unknown
        pieces[owners, places] = np.where(np.isin(rows, self.controls), self.unknown, rows)
        return pieces

    def sequences(self, pieces: Ints, mask: Bools) -> tuple[Ints, Ints]:  # (W, L), (B, N, 1 or 2)
        """The encoder's input for sentences (B, N, P), and where in it, flattened, each word is read.

        A sentence past the window becomes several rows that overlap. With room for 8 pieces between the
        `opening` and the `closing`, the margin is 1 and the stride 6. A sentence of 12 pieces then takes two
        rows, of pieces 0-7 and 6-11. Piece 6 is read in the first, and piece 7 in the second.
        """
        live = (pieces > 0) & mask[..., None]
        counts = live.sum(2)
        totals, first = counts.sum(1), (np.cumsum(counts, 1) - counts) * mask
        head, tail = len(self.opening), len(self.closing)
        body = self.window - head - tail
        margin = body // 8
        stride = body - 2 * margin

        windows = np.maximum(1, -((2 * margin - totals) // stride))
        owner, left = np.repeat(np.arange(len(totals)), windows), positions_of(windows) * stride
        sizes = np.minimum(totals[owner] - left, body)[:, None]
        position = np.arange(-head, sizes.max() + tail)
        rows = pieces[live].take((starts_of(totals)[owner] + left)[:, None] + position, mode="clip") * (
            position < sizes
        )
        rows[:, :head] = self.opening
        np.put_along_axis(rows, head + sizes + np.arange(tail), np.array(self.closing, np.int64), axis=1)

        read = np.stack([first, first + (counts - 1) * mask] if self.pooling == "ends" else [first], -1)
        window = np.clip((read - margin) // stride, 0, windows[:, None, None] - 1)
        return rows, (starts_of(windows)[:, None, None] + window) * len(position) + head + read - window * stride

    def _cut(self, forms: list[str]) -> tuple[Ints, Ints]:
        """The ids of the words' pieces, end to end, and the word that each belongs to."""
        # The space marks the start of a word for byte-level vocabularies. Others drop it.
        spaced = [f" {word}" for word in forms]
        # Only the batch call lets other threads run meanwhile.
        [found] = self._tokenizer.encode_batch([spaced], is_pretokenized=True, add_special_tokens=False)
        return np.array(found.ids, np.int64), np.array(found.word_ids, np.int64)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.encode_special_tokens = True  # a word spelt `<s>` is text
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer
