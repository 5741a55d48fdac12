"""Recipes: their settings, reading them, and what cannot go together."""
