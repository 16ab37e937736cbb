from polyroute.runs.replies import items


def test_a_model_that_repeats_a_bracket_without_end_loses_only_that_item():
    reply = '{"id": 1} {"id": ' + "[" * 20_000 + '} {"id": 3}'
    assert items(reply, ["id"], cut_off=False) == [{"id": 1}, {"id": 3}]
