"""Words, tokens, spans and batches, apart from any file format."""
