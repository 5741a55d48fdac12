"""Files, formats, vocabularies and batches. Knows nothing of networks."""
