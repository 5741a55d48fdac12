"""Leaving out what a language does not need: pieces of a vocabulary, and an encoder's top layers."""

import json
from dataclasses import asdict

import numpy as np
import pytest
import torch
from support import Notes, small_recipe
from tiny_encoders import tiny_roberta
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from difftag.errors import DifftagError
from difftag.model.pieces import Subwords
from difftag.training import depth
from difftag.training.dataset import Dataset
from difftag.training.listener import Listener
from difftag.training.pretrained import fetch
from difftag.training.pruning import pruned
from difftag.training.schedule import scheduled

OURS, LIKE_OURS, FOREIGN = ["banana", "bandana", "cabana", "dab"], "nanaba", ["dcdbcd", "собака"]
CONTROLS = ["<s>", "</s>", "<unk>"]


def vocabulary(kind):
    """In which each of the words above is one piece, and a control token comes last."""
    words = [*FOREIGN, *OURS, LIKE_OURS]
    letters = sorted(set("".join(words)))
    if kind == "unigram":
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in CONTROLS + words + letters], 2))
    elif kind == "wordpiece":
        pieces = CONTROLS + words + letters + [f"##{letter}" for letter in letters]
        tokenizer = Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="<unk>"))
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
        tokenizer.train_from_iterator(words, trainers.BpeTrainer(special_tokens=CONTROLS, show_progress=False))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens([*CONTROLS, "<mask>"])
    size = tokenizer.get_vocab_size()
    return Subwords(tokenizer.to_str(), size + 1, 3, [1, 2, 3, size], [1], [2], 40)


@pytest.mark.parametrize("kind", ["unigram", "wordpiece", "bpe"])
def test_a_pruned_vocabulary_cuts_the_training_words_as_before_and_any_other_somehow(kind):
    whole = vocabulary(kind)
    smaller, ids = pruned(whole, OURS, 0)
    smaller = Subwords(**json.loads(json.dumps(asdict(smaller))))
    old_rows = np.concatenate([[0], ids + 1])
    assert len(old_rows) == smaller.size < whole.size
    np.testing.assert_array_equal(old_rows[smaller.encode(OURS)], whole.encode(OURS))
    assert old_rows[smaller.controls].tolist() == whole.controls
    others = smaller.encode([*FOREIGN, LIKE_OURS, "猫", "<mask>", ""])
    assert others[:, 0].all() and others.max() < smaller.size
    assert not set(old_rows[others].ravel()) & set(whole.encode(FOREIGN).ravel()) - {0}


def test_spare_room_goes_to_the_alphabet_and_then_to_pieces_spelt_like_the_language():
    smaller, _ = pruned(vocabulary("unigram"), OURS, 14)
    kept = {piece for piece, _ in json.loads(smaller.tokenizer)["model"]["vocab"]}
    assert kept == {*CONTROLS, *OURS, *"abcdn", LIKE_OURS}


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return tiny_roberta(tmp_path_factory.mktemp("roberta"), layers=4)


def test_each_piece_that_is_kept_keeps_its_vector(roberta, data):
    words = ["owl", "will", "see"]
    whole, smaller = (
        fetch(small_recipe("pos", data, "conllu", f"vectors={roberta}", f"embedding.max_pieces={most}"), words)
        for most in (1000, 1)
    )
    assert len(smaller.start) < whole.pieces.encode(words).size + 270 < len(whole.start)
    torch.testing.assert_close(*(x.start[np.concatenate(x.pieces.ids(words))] for x in (whole, smaller)))


@pytest.mark.parametrize(("telling", "kept"), [({1, 2, 3, 4}, 2), ({3, 4}, 3), ({4}, 4)])
def test_the_layers_above_the_first_that_tells_the_tags_are_dropped(roberta, data, monkeypatch, telling, kept):
    def spoilt(recipe):
        def hide(module, inputs, output):
            output.hidden_states = [
                x if i in telling else torch.randn_like(x) for i, x in enumerate(output.hidden_states)
            ]

        (source := fetch(recipe)).start.register_forward_hook(hide)
        return source

    torch.manual_seed(0)
    monkeypatch.setattr(depth, "fetch", spoilt)
    dataset = Dataset.read(small_recipe("pos_best", data, "conllu", f"encoder.pretrained={roberta}"), Listener())
    assert depth.useful_layers(dataset, "cpu", listener := Notes()) == kept
    assert f"keeping {kept} of the encoder's 4 layers" in listener.notes[0]


def test_a_layer_must_gain_more_than_chance_and_more_than_a_little():
    def counts(size, errors):
        return np.array([np.arange(size) >= errors, np.ones(size)], np.int64)

    assert depth.first_sufficient([counts(100, errors) for errors in (30, 13, 10, 12)]) == 1
    assert depth.first_sufficient([counts(10_000, errors) for errors in (3000, 1300, 1050, 1000)]) == 2


def test_the_lowest_layers_are_the_ones_kept(roberta, data):
    def encoder(layers):
        return fetch(small_recipe("ner_best", data, "bio", f"encoder.pretrained={roberta}", f"encoder.layers={layers}"))

    ids, cut = torch.arange(5, 15)[None], encoder(3)
    assert cut.config["num_hidden_layers"] == 3
    torch.testing.assert_close(cut.start(ids)[0], encoder(4).start(ids, output_hidden_states=True).hidden_states[3])
    with pytest.raises(DifftagError, match=r"encoder\.layers is 5, but .* has only 4"):
        encoder(5)


def test_an_encoder_gets_enough_steps_on_any_corpus(data):
    for words in (3000, 20_000, 200_000):
        train = scheduled(small_recipe("pos_best", data, "conllu", "train.epochs=null"), words).train
        assert 500 < train.epochs * words / train.batch_size < 1100
