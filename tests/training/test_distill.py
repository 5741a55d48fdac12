"""Learning from a teacher, and the bundled models that were made that way."""

import numpy as np
import pytest
import synthetic
from support import small_recipe

from difftag import load
from difftag.errors import DifftagError
from difftag.training import teacher
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.loop import Trainer
from difftag.training.process_group import ProcessGroup
from difftag.training.setup import set_up
from difftag.training.tuning import dev_score
from difftag.training.untagged import HeldOut


@pytest.fixture
def student(pos, data, write, tmp_path, monkeypatch):
    """Its gold data has every tag, but only three words that are nouns or verbs."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    gold = write("gold.txt", "the/DET old/ADJ cat/NOUN will/AUX see/VERB the/DET dog/NOUN ./PUNCT\n")
    sentences = Dataset.read(small_recipe("pos", data, "conllu"), Listener()).splits["dev"]
    tagged = iter(zip(sentences.words, sentences.tags["upos"], strict=True))
    dev = write(
        "dev.txt", "".join(" ".join("/".join(next(tagged)) for _ in range(n)) + "\n" for n in sentences.lengths)
    )
    text = write("text.conllu", synthetic.treebank(300, 5) + (data / "dev.conllu").read_text())

    def student(*settings):
        files = [f"corpus.train={gold}", f"corpus.dev={dev}", "corpus.format=slash"]
        own = [
            f"distill.teacher={pos}",
            f"distill.text={text}",
            "distill.gold_share=0",
            "embedding.min_count=1",
            "train.epochs=3",
        ]
        dataset = Dataset.read(small_recipe("pos", data, "conllu", *files, *own, *settings), Listener())
        return *set_up(dataset, "cpu", Listener()), dataset.splits["dev"]

    return student


@pytest.mark.parametrize("name", ["uni", "crf", "diff_mf"])
def test_a_student_learns_what_only_its_teacher_knows(student, name):
    network, objective, dev = student(f"model={name}")
    trainer = Trainer(network, objective, lambda: dev_score(objective.spec, network, dev), ProcessGroup())
    list(trainer.run(Listener()))
    assert trainer.position.log[-1]["dev"] > 97


def test_the_lesson_is_the_teachers_marginals_and_holds_no_dev_sentence(student, pos):
    _, objective, dev = student()
    words = np.array(objective.spec.lexicon.vocabulary)  # a type is numbered by its first occurrence
    sentences = list(map(tuple, np.split(words[objective.types], np.cumsum(objective.lengths)[:-1])))
    assert len(sentences) > 100 and not set(sentences) & set(dev.sentences())
    [tagged] = load(pos).tag([list(map(str, sentences[0]))], confidence=True)
    tags, probabilities = (part[: len(tagged), 0, 0] for part in objective.soft_targets)
    assert objective.spec.columns[0].named(tags) == tagged.tags
    np.testing.assert_allclose(probabilities, tagged.confidence["upos"], atol=0.02)


def test_a_stopped_pass_labels_only_what_is_missing(student, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_SHARD", 50)
    first, labelled, label = student()[1].soft_targets, [], teacher.Teacher._label
    shards = sorted(tmp_path.rglob("*.npz"))
    shards[0].unlink()
    shards[1].write_bytes(b"damaged")
    monkeypatch.setattr(teacher.Teacher, "_label", lambda self, shard: labelled.append(shard) or label(self, shard))
    np.testing.assert_array_equal(student()[1].soft_targets, first)
    assert len(labelled) == 2 < len(shards)


def test_a_teacher_must_have_the_students_columns(student, ner):
    with pytest.raises(DifftagError, match="this teacher has no column upos"):
        student(f"distill.teacher={ner}")


def test_held_out_sentences_are_recognised_however_they_are_written():
    held_out = HeldOut([("I", "do", "n't", "know", "."), tuple("a b c d e f g h i".split()), ("!",)])
    assert all(s in held_out for s in [("i", "don’t", "KNOW"), tuple("x , b c d e f g h i y".split()), ("!",)])
    assert not any(s in held_out for s in [("I", "know", "."), tuple("a b c d e f g x".split()), ("?",)])


def test_a_teacher_with_another_tag_set_is_refused(student, write):
    other = write("other.txt", "the/DET cat/N will/AUX see/VERB the/DET dog/N\n")
    with pytest.raises(DifftagError, match=r"lacks the upos tags N of .*, and has .*NOUN.* instead"):
        student(f"corpus.train={other}", "columns=upos")
