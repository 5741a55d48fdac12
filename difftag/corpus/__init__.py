"""Labelled data: finding, fetching, reading and checking it."""
