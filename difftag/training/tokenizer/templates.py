"""The feature templates that a new tokeniser is given. Unit 0 is before the gap, and unit 1 after it."""

_NEIGHBOURS = """
    word@-2, word@-1, word@0, word@1, word@2, word@-1 word@0, word@0 word@1, word@1 word@2,
    shape@0 shape@1, shape@-1 shape@0 shape@1, shape@0 shape@1 shape@2, shape@-1 shape@0 shape@1 shape@2,
    shape@-2 shape@-1 shape@0, shape@1 shape@2 shape@3, word@0 shape@0 shape@1, shape@0 word@1 shape@1,
    across@0 shape@0, ends@0, begins@1, since@0 shape@0, until@1 shape@0
"""

_LINES = """
    slack@0 reach@0, slack@0 votes@0, slack@0 shape@0, slack@0 shape@1, votes@0 reach@0, reach@0 shape@1,
    openings@0 slack@0, openings@0 shape@1, openings@0 case@1 shape@1, openings@0 reach@0,
    heading@0 shape@2, heading@0 case@1, style@0, style@0 shape@0, style@0 slack@0
"""

_SPELLING = """
    word@-1 shape@0 shape@1, shape@0 shape@1 word@2 shape@2, head@0 shape@0, head@0 tail@1, tail@1 shape@0,
    suffix1@0 shape@1, suffix2@0, suffix3@0, suffix2@-1, suffix3@-1, stem@0, stem@1, suffix2@1, suffix3@1,
    length@0 shape@0 shape@1, length@-1 shape@-1 shape@0, length@1 shape@0 shape@1, length@2 shape@1 shape@2,
    shape@-3 shape@-2 shape@-1, repeats@0, repeats@-1 repeats@0 repeats@1
"""

_SENTENCE_ENDS = """
    stop@0 shape@0 shape@1, stop@-1 shape@-1 shape@0, stop@0 length@0 shape@1, stop@-1 length@-1 shape@0,
    stop@2 shape@1 shape@2, case@1 shape@1, case@2 shape@1 shape@2, case@0 shape@0, case@-1 shape@-1 shape@0,
    ending@0 shape@0, ending@-1 shape@0, since@-1 shape@0 shape@1, until@1 shape@-1 shape@0 shape@1,
    slack@0 case@1 shape@1, slack@0 ending@0, stop@-1 shape@0 shape@1, stop@-1 shape@1 length@2,
    stop@0 shape@2 length@3,
    opener@0 shape@0 shape@1, opener@0 shape@1 shape@2
"""

_MULTIWORDS = "span1@0 word@-2, span1@0 suffix2@-1, span1@0 shape@0"

_ARTICLES = "span1@0 follower@-1, span1@0 stem_follower@-1, span1@0 leader@1"

_COMPOUNDS = """
    word@-3, word@3, word@-1 word@1, word@0 word@2, word@-2 word@-1, word@-1 word@0 word@1, word@0 word@1 word@2,
    span2@-1 span2@0, span2@0 span2@1, span2@-1 span2@1, span1@0 span1@1, span2@0 shape@0, span2@-2, span2@2,
    span3@-2, span3@-1, span3@0, span3@1, ends@0 begins@1, across@0 ends@0, across@0 begins@1, across@-1, across@1,
    word@0 ends_size@-1 across_size@-1, word@1 begins_size@2 across_size@1, word@0 begins_size@1 across_size@0,
    word@1 ends_size@0 across_size@0, word@0 across_size@-1 across_size@0, word@1 across_size@0 across_size@1,
    ends_size@0 begins_size@1 across_size@0, across_size@-2 across_size@-1 across_size@0 across_size@1 across_size@2,
    bond1@-1, bond1@0, bond1@1, bond1@2, word@0 bond1@1, word@1 bond1@0, bond1@0 bond1@1,
    bond2@-1, bond2@0, bond2@1, bond2@-1 bond2@0, bond2@0 bond2@1
"""


def templates_for(unspaced: bool, compounds: bool, articles: bool) -> list[str]:
    """The templates that suit a corpus.

    `compounds` says that many words span several units, as in Chinese and Vietnamese. `articles` says that a common
    multiword token is now and then one word, as French `du` is.
    """
    groups = [_NEIGHBOURS, _LINES]
    if not unspaced:
        groups += [_SPELLING, _SENTENCE_ENDS, _MULTIWORDS]
    if articles:
        groups.append(_ARTICLES)
    if compounds:
        groups.append(_COMPOUNDS)
    return [template.strip() for group in groups for template in group.split(",")]
