import threading
from concurrent.futures import ThreadPoolExecutor

from polyroute.runs.budget import Budget


def test_work_that_starts_side_by_side_stays_within_one_piece_of_the_budget():
    budget, pause = Budget(max_tokens=1300), threading.Event()

    def work(_):
        with budget.share():
            if not budget.spent():
                pause.wait(0.02)
                budget.add(200, 0)

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(work, range(30)))
    assert budget.tokens == 1400
