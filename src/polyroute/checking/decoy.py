"""The false statement that tests a verifier: a sentence of its passages, with a figure changed.

Passing the test shows only that a verifier reads figures, not that its other verdicts are right.
"""

import re
from collections.abc import Iterator, Sequence

from polyroute.checking import rulings, verifier
from polyroute.checking.claims import Claim
from polyroute.checking.verifier import Question
from polyroute.figures import words
from polyroute.sources.index import Index

_AMOUNT = re.compile(r"(?<![\w.,/:-])(?!(?:19|20)\d\d\b)[1-9](?=[\d.,]*\d)")
_NEAR_COPY = 0.5
_SPARE = "The old warehouse on Quay Lane held 4,180 crates when it was last counted."
"""For passages that have no sentence with a figure, beside those that are being judged."""


def made(questions: Sequence[Question]) -> Question:
    """For the first batch. It is no near copy of a statement there, which would give it away."""
    batch = next(verifier.batches(questions))
    number = max((int(each.id[1:]) for each in questions if each.id[0] == "s"), default=0) + 1
    taken = [_words(each.text) for each in batch]
    passages = dict.fromkeys(each for one in batch for each in one.passages if each.startswith("(From "))
    found = ((text, each) for each in passages for text in _changed(Index(each.partition("\n")[2]), taken))
    spare = _SPARE.replace("4,180", "8,180"), f"(From warehouse.txt, undated)\n{_SPARE}"
    text, passage = next(found, spare)
    return Question(f"s{number}", text, [passage], optional=True, may_skip=False, is_last=True)


def _words(text: str) -> set[str]:
    return {term for term in words.terms(text) if not term[0].isdigit()}


def _changed(index: Index, taken: Sequence[set[str]]) -> Iterator[str]:
    """Far beyond any rounding, and to digits that the passage does not have."""
    for unit, text in enumerate(index.units):
        own = _words(text)
        is_plain = 20 < len(text) < 300 and text.endswith((".", "。")) and not index.grid_of(unit)
        is_copy = any(max(words.share(own, each), words.share(each, own)) >= _NEAR_COPY for each in taken)
        if is_plain and not is_copy and (digit := _AMOUNT.search(text)):
            changed = text[: digit.start()] + str((int(digit[0]) + 3) % 9 + 1) + text[digit.end() :]
            is_new = not all(each in index.page.text for each in words.DIGITS.findall(changed))
            if is_new and rulings.checked(Claim("", changed), index).status == "number_mismatch":
                yield changed
