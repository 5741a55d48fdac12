"""Text in, text out: what the command and the Python API share."""
