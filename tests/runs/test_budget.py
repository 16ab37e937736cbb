"""Budgets, and a provider that will serve no more."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from support.server import Reply, call, steps

from polyroute.runs.budget import Budget, priced
from polyroute.runs.recovery import lasting_refusal
from polyroute.runtimes.jobs import Usage
from polyroute.settings import Price

BATCH = ["run", "Sum it up", "--each-in", "in", "--json"]
UNCOUNTED = "3 of 4 were not started: the budget cannot be counted, since custom/big"
NO_CREDIT = "You exceeded your current quota, please check your plan and billing details."


def files(machine, count, text="a"):
    for number in range(count):
        machine.write(f"in/{number:02}.txt", f"File {number}. {text}")


def test_work_that_starts_side_by_side_stays_within_one_piece_of_the_budget():
    budget, pause = Budget(max_tokens=1300), threading.Event()

    def work(_):
        with budget.share():
            if not budget.spent():
                pause.wait(0.02)
                budget.add(Usage(200))

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(work, range(30)))
    assert budget.tokens == 1400


@pytest.mark.parametrize("seed", range(5))
def test_requests_of_any_sizes_use_the_budget_up_and_pass_it_by_one_at_most(seed):
    budget, pause = Budget(max_tokens=200_000), threading.Event()

    def child(number):
        chance = random.Random(seed * 100 + number)
        while budget.admits(number, size := chance.choice([100, 8000, 120_000]), None, bool):
            pause.wait(chance.random() / 100)
            budget.add(Usage(size // 4, chance.randrange(3000)))

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(child, range(10)))
    assert 200_000 <= budget.tokens < 200_000 + 33_000


def test_cached_tokens_have_their_own_prices_or_else_that_of_input():
    usage = Usage(1_000_000, 0, None, 600_000, 100_000)
    assert priced(usage, Price(10, 0, cached=1, cache_write=12)).cost_usd == pytest.approx(3 + 0.6 + 1.2)
    assert priced(usage, Price(10, 0)).cost_usd == 10


@pytest.mark.parametrize("budget", [["--max-tokens", 240], ["--max-cost", 0.003]], ids=["tokens", "cost"])
def test_a_spent_budget_stops_new_calls_and_the_run_resumes(cli, machine, model, budget):
    files(machine, 4)
    if budget[0] == "--max-cost":
        assert "price of custom/big is unknown" in cli(*BATCH, *budget, code=2).stderr
    machine.settings(prices={"custom/big": {"input": 10, "output": 50}})
    result = cli(*BATCH, *budget, "--out", "t.csv", code=3).json
    assert len(model.requests) == 2
    assert result["usage"]["cost_usd"] == 0.004
    (gap,) = result["gaps"]
    assert gap.startswith("2 of 4 were not started: the budget of")
    assert (machine.work / "t.csv").read_text().count(",ok,OK") == 2
    assert cli("runs", "resume", "last", "--json").json["status"] == "ok"
    assert len(model.requests) == 4


def test_a_cheap_first_child_lets_no_ten_large_ones_start(hermes, server):
    files(hermes, 14, "word " * 6200)
    hermes.write("in/00.txt", "tiny")

    def billed(request):
        return Reply("OK", delay=0.5, usage={"prompt_tokens": request.size // 4, "completion_tokens": 20})

    server.script = billed
    spent = hermes(*BATCH, "--max-tokens", 20_000, code=3).json["usage"]["input_tokens"]
    assert spent == sum(each.size // 4 for each in server.requests)
    assert 19_000 < spent < 20_000 + server.requests[-1].size // 4


def test_cached_tokens_count_at_their_price_and_no_request_follows_the_last_cent(either_way, server):
    def script(request):
        usage = {"prompt_tokens": 50_000, "completion_tokens": 100}
        reply = (
            call("read_file", path=f"in/0{len(request.results)}.txt")
            if len(request.results) < 5
            else Reply("OK")
        )
        reply.usage = usage | {"prompt_tokens_details": {"cached_tokens": 48_000}}
        return reply

    files(either_way, 5)
    server.script = script
    either_way.settings(prices={"custom/big": {"input": 0.435, "output": 0.87, "cached": 0.003625}})
    stopped = either_way("run", "Read them", "--max-cost", 0.004, "--json", code=3).json
    assert (len(server.requests), stopped["usage"]["cost_usd"]) == (4, pytest.approx(0.004524))
    assert stopped["usage"]["cached_tokens"] == 4 * 48_000


def test_hermes_own_price_of_cached_tokens_holds_under_a_budget(hermes, server):
    usage = {
        "prompt_tokens": 50_000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 48_000},
    }
    reads = [Reply(tool="read_file", arguments={"path": f"in/0{n}.txt"}, usage=usage) for n in range(5)]
    files(hermes, 5)
    server.script = steps(*reads, Reply("OK", usage=usage))
    hermes.configure(model={"provider": "deepseek", "default": "deepseek-v4-pro"})
    hermes.write(hermes.hermes_home / ".env", f"DEEPSEEK_API_KEY=k\nDEEPSEEK_BASE_URL={server.url}/v1\n")
    result = hermes("run", "Read them", "--max-cost", 0.05, "--json").json
    assert result["usage"]["cost_usd"] == pytest.approx(0.006786)


def test_a_budget_that_cannot_be_counted_ends_with_the_first_request(hermes, server):
    files(hermes, 4)
    server.script = lambda request: Reply(tool="read_file", arguments={"path": "a"}, usage={})
    result = hermes(*BATCH, "--max-tokens", 100, code=3).json
    assert len(server.requests) == 1
    assert UNCOUNTED in result["gaps"][-1]


def test_a_budget_that_cannot_be_counted_ends_with_the_first_answer(cli, machine, model):
    files(machine, 4)
    read = model.read
    model.read = lambda *ended: replace(read(*ended), usage=Usage())
    result = cli(*BATCH, "--max-tokens", 100, code=3).json
    assert len(model.requests) == 1
    assert UNCOUNTED in result["gaps"][-1]


@pytest.mark.slow
def test_codex_refuses_a_budget_and_opencode_is_stopped_between_requests(machine, server):
    machine.with_codex(server).with_opencode(server).write("a.txt", "a")
    run = ["run", "Read a.txt", "--max-tokens", 200, "--runtime"]
    assert "Codex reports tokens only once a child has ended" in machine(*run, "codex", code=2).stderr
    server.script = lambda request: Reply(
        tool="read", arguments={"filePath": f"{len(request.results)}"}, delay=0.5
    )
    assert "the budget of 200 tokens is spent" in machine(*run, "opencode", code=3).stderr
    assert len(server.requests) <= 3


def test_a_batch_stops_when_the_credit_is_gone_and_a_resume_pays_for_the_rest(hermes, server, cli, model):
    files(hermes, 12)
    hermes.settings(delegation={"max_concurrent_children": 2})
    gone = Reply(NO_CREDIT, status=429, error={"type": "insufficient_quota", "code": "insufficient_quota"})
    server.script = lambda request: "OK" if len(server.requests) <= 3 else gone
    result = hermes(*BATCH, "--out", "t.csv", code=3).json
    assert len({each.prompt for each in server.requests}) <= 5
    assert "were not started: custom/big has no credit left" in result["gaps"][-1]
    assert len(result["gaps"]) <= 3
    done = (hermes.work / "t.csv").read_text().count(",ok,OK")
    cli("runs", "resume", "last")
    assert (done > 0, len(model.requests)) == (True, 12 - done)


def test_a_wrong_key_is_tried_once_and_the_roles_next_model_takes_the_rest(cli, machine, model):
    files(machine, 12)
    machine.settings(delegation={"max_concurrent_children": 1}, roles={"fast": ["one", "two"]})
    model.script = lambda request: "OK" if request.model == "two" else Reply("Incorrect API key", status=401)
    failed = cli(*BATCH, code=1).json
    assert (len(model.requests), len(failed["gaps"])) == (1, 2)
    assert "hermes model" in failed["hint"]
    assert "refuses its key" in cli(*BATCH, "--model-role", "fast").json["warnings"][-1]
    assert [each.model for each in model.requests[1:]] == ["one", *["two"] * 12]


@pytest.mark.parametrize(
    ("error", "lasts"),
    [
        (f"HTTP 429: {NO_CREDIT}", True),
        ("HTTP 402: Insufficient Balance", True),
        ("HTTP 400: Your credit balance is too low to access the API.", True),
        ("unexpected status 401 Unauthorized", True),
        ("HTTP 400: API key not valid. Please pass a valid API key.", True),
        (f"HTTP 429: {NO_CREDIT} Please retry in 21.4s.", False),
        (
            f"HTTP 429: {NO_CREDIT} For more, head to: https://ai.google.dev/gemini-api/docs/rate-limits.",
            False,
        ),
        ("HTTP 429: Rate limit reached for requests", False),
        ("HTTP 403: the input was flagged", False),
        ("HTTP 400: the prompt has 402 images", False),
    ],
)
def test_which_refusals_last(error, lasts):
    assert bool(lasting_refusal(error)) is lasts
