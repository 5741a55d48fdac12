"""From a recipe to a finished run. `run.train` is the entry point."""
