"""The component, in real spaCy pipelines. It is found through its entry point, and never imported here."""

import pytest

spacy = pytest.importorskip("spacy")


def test_it_fills_in_spacys_own_tokens(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("difftag", config={"model": "en"})
    doc = nlp("Dr. Moss ran.  She won't win.")
    assert [token.pos_ for token in doc] == "PROPN PROPN VERB PUNCT SPACE PRON AUX PART VERB PUNCT".split()
    assert (doc[2].tag_, doc[2].lemma_, doc[2].morph.get("Tense")) == ("VBD", "run", ["Past"])
    assert [sentence.start for sentence in doc.sents] == [0, 5]
    nlp.to_disk(tmp_path)
    again = list(spacy.load(tmp_path).pipe([doc.text, "", " "]))
    assert [token.lemma_ for token in again[0]] == [token.lemma_ for token in doc]


def test_it_adds_entities_to_those_of_other_components_and_keeps_their_sentences(ner):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer", config={"punct_chars": ["gate"]})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "MINE", "pattern": "Norvale"}])
    nlp.add_pipe("difftag", config={"model": str(ner)})
    doc = nlp("see Norvale gate see Port Askel")
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("Norvale", "MINE"), ("Port Askel", "LOC")]
    assert [sentence.start for sentence in doc.sents] == [0, 3]
