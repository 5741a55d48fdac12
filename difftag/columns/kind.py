"""What every kind of column offers. The defaults are those of a closed set of tags, such as UPOS."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from difftag.arrays import Bools, Floats, Ints
from difftag.columns.metrics import Scores
from difftag.errors import OptionError, quote, suggestion
from difftag.text.record import BLANK
from difftag.text.spans import Scheme, Span
from difftag.text.tokens import Token

type Gold = list[str | None]
"""A column's tag for each word. None is a tag that is not known."""

type Complaints = Iterator[tuple[int, str]]
"""The places of some words, each with what is wrong there."""


@dataclass(frozen=True)
class Answers:
    """One column's gold tags beside predicted ones, for sentences that lie end to end."""

    gold: Gold
    predicted: Sequence[str | None]
    predicted_kind: "Kind"  # which may write spans in another scheme than the gold tags do
    words: list[str]
    lengths: Ints
    text: Sequence[list[Token]] = field(default=())  # the gold tokens, if they were read
    # The rest only a model can give.
    unknown: Bools | None = None  # the words that training never saw
    confidence: Floats | None = None  # in each predicted tag
    gold_probability: Floats | None = None
    span_terms: Floats | None = None  # see `Posterior.span_terms`


@dataclass(frozen=True)
class Kind(ABC):
    """How one kind of column is read, learned, constrained and scored."""

    name: ClassVar[str]  # in model files
    classes_are: ClassVar[str] = "tags"  # what messages call the things that `classes` counts
    is_open: ClassVar[bool] = False  # whether values that training never saw are normal
    is_tag: ClassVar[bool] = True  # false for what no network predicts, and AllTags leaves out
    marks_entities: ClassVar[bool] = False
    tags_graphemes: ClassVar[bool] = False  # and not words

    @property
    def scheme(self) -> Scheme | None:
        """How the tags stand for spans, if they do."""
        return None

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name}

    # Reading labelled files

    def gold(self, cells: list[str], words: list[str], in_misc: bool) -> Gold:
        """The tags that a file's cells stand for. A blank cell is unknown, but lacking a key in MISC is an answer."""
        return list(cells) if in_misc else [None if cell == BLANK else cell for cell in cells]

    def fitted(self, gold: Gold, lengths: Ints) -> Self:
        """This kind, with whatever it left open decided by a file's tags."""
        return self

    def faults(self, gold: Gold, lengths: Ints, strict: bool) -> Complaints:
        """What is wrong with a file's tags. Training data is read `strict`ly."""
        yield from ()

    def mended(self, gold: Gold, lengths: Ints) -> tuple[Gold, list[tuple[int, str]]]:
        """Training tags with their harmless slips put right, and a note on each."""
        return gold, []

    def classes(self, gold: Gold) -> Counter[str]:
        """What there is to learn, and how many words have each."""
        return Counter(filter(None, gold))

    def statistics(self, gold: Gold, lengths: Ints) -> dict[str, Any]:
        """What `prepare` reports besides the counts of tags."""
        return {}

    # Learning and tagging

    def tagset(self, gold: Gold) -> tuple[str, ...]:
        """The tags that a network is to choose from."""
        return tuple(sorted(self.classes(gold)))

    def parts(self, tag: str) -> list[str]:
        """The pieces that a tag may have in common with others, as `Case=Gen|Number=Sing` has two."""
        return tag.split("|")

    def recognises(self, tagset: Collection[str], cell: str, word: str) -> bool:
        """Whether a cell that is not blank holds this column's kind of value, as opposed to something of the user's."""
        return cell in tagset

    def refusals(self, column: str, tagset: Collection[str], given: Sequence[str], lengths: Ints) -> Complaints:
        """The given tags that cannot be kept."""
        unknown = set() if self.is_open else {tag for tag in set(given) - {BLANK} if tag not in tagset}
        for i, tag in enumerate(given if unknown else ()):
            if tag in unknown:
                yield i, f"the model has no {column} tag {quote(tag)}{suggestion(tag, tagset)}"

    def in_scheme(self, scheme: Scheme) -> "Kind":
        """The same kind, written in another scheme."""
        raise OptionError("`scheme` applies only to models of named entities, or to `columns` that include ner")

    def rewritten(self, tags: Sequence[str | None], lengths: Ints, other: "Kind") -> Gold:
        """This kind's `tags`, as the `other` would write them."""
        return list(tags)

    # Scoring

    def comparable(self, answers: Answers) -> tuple[Gold, Gold]:
        """The gold and the predicted tags, written so that a right tag equals the gold one."""
        return self.rewritten(answers.gold, answers.lengths, answers.predicted_kind), list(answers.predicted)

    @abstractmethod
    def items(self, tags: Sequence[str | None], lengths: Ints) -> list[Span]:
        """The things that are each right or wrong, when the words themselves may be: each tag, or each span."""

    @abstractmethod
    def scores(self, answers: Answers) -> Scores:
        """What `eval` reports."""

    @abstractmethod
    def counts(self, column: str, answers: Answers) -> dict[str, Ints]:
        """For each measure, a numerator and a denominator for each sentence. The main measure comes first."""

    def score_name(self, column: str) -> str:
        """The key of the column's scores."""
        return column

    def errors(self, answers: Answers, wrong: Bools) -> list[tuple[int, int]]:
        """The `wrong` words, grouped into the mistakes that a reader would count: a first word and an end for each."""
        return [(i, i + 1) for i in wrong.nonzero()[0].tolist()]
