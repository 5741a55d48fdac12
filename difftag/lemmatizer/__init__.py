"""From a word and its tags to its lemma. `lemmatizer.Lemmatizer` is the entry point."""
