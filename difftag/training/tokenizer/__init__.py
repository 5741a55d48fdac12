"""Learning a tokeniser from a corpus. `learn.learn_tokenizer` is the entry point."""
