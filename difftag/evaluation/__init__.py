"""Scoring predictions against gold data, and showing where they differ."""
