from polyroute.checking.negation import contradiction


def test_a_clause_that_opens_with_without_is_a_condition():
    assert not contradiction("Without Korn, revenue grew.", ["Korn added to revenue."])


def test_without_within_a_clause_still_denies():
    assert contradiction("The van comes without a warranty.", ["The van comes with a warranty."])
