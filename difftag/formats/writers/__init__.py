"""Writing tagged records in each output format."""
