"""Cutting running text into sentences, tokens and words."""
