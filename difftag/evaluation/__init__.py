"""Measuring one model: its scores and its speed."""
