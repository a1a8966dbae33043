"""Tell free text from a label."""

import re

MOST_WORDS = 12
OF_SENTENCES = re.compile(
    r"\b(?i:she|he|they|her|his|him|their|my|is|was|were|has|had|have|been|will|would|should|did|"
    r"does|wants?|needs?|says?|said|told|ask|asked|see|please|because|since|until|due|after|on|"
    r"currently|recently|leave|diagnosed)\b(?<![A-Z]{2})"
)
"""In capitals these may be codes, such as ON for Ontario."""


def reads_as_sentence(label: str) -> bool:
    """Whether it is very long, or has a word or a mark that the name of a group would not."""
    words = len(label.split())
    text = label.lower() if label.isupper() and words > 2 else label
    has_mark = re.search(r"\w@\w|[?!]", label)
    return bool(words > MOST_WORDS or has_mark or (words > 1 and OF_SENTENCES.search(text)))
