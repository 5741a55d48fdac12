"""Words in, tag ids out, with no need of torch."""
