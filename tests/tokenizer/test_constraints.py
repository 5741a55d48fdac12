"""The constraints, on odds that are set by hand."""

import numpy as np
import pytest

from difftag.tokenizer.constraints import Odds, cut_units, keep_closers, keep_names
from difftag.tokenizer.features import ATTRIBUTES
from difftag.tokenizer.full_stops import settle_full_stops
from difftag.tokenizer.lines import LineRules
from difftag.tokenizer.units import Units


def units_and_odds(text, inside, closes):
    units = Units(text, (), LineRules(".", frozenset()).measure(text, "auto", ""))
    return units, Odds(np.full(len(units), float(inside)), np.full(len(units), float(closes)))


@pytest.mark.parametrize(("text", "closes"), [("Oui ! » dit", False), ("Ja ! »Nein", True)])
def test_a_closing_mark_starts_no_sentence(text, closes):
    units, odds = units_and_odds(text, -5, 5)
    keep_closers(units, odds)
    assert (odds.closes[1] > 0) == closes


@pytest.mark.parametrize(("text", "joined"), [("O'Brien", 2), ("see O’Neil now", 2), ("NATO'S", 0), ("L'Europe", 0)])
def test_an_irish_name_stays_whole(text, joined):
    units, odds = units_and_odds(text, -5, -5)
    keep_names(text, units, odds)
    assert (odds.inside > 0).sum() == joined


@pytest.mark.parametrize(
    ("text", "before", "after"), [("5kg", 5, False), ("5th", -5, True), ("5G", 5, True), ("5x4", 5, True)]
)
def test_units_are_cut_from_numbers(text, before, after):
    units, odds = units_and_odds(text, before, -5)
    cut_units(text, units, odds, ["th"])
    assert (odds.inside[0] > 0) == after


@pytest.mark.parametrize(
    ("text", "inside", "closes", "expected"),
    [
        ("abc. Def", 3, 1, (True, False)),
        ("abc. Def", 1, 3, (False, True)),
        ("abc. Def", 4, 4, (True, True)),
        ("abc. 12", 5, 4, (True, False)),
        ("abc. def", -1, -2, (True, False)),
        ("abc. def", -5, -5, (False, False)),
    ],
)
def test_the_gaps_around_a_stop_agree(text, inside, closes, expected):
    units, odds = units_and_odds(text, inside, closes)
    settle_full_stops(text, units, np.zeros((len(ATTRIBUTES), len(units) + 1), np.uint32), odds, [])
    assert (odds.inside[0] > 0, odds.closes[1] > 0) == expected
