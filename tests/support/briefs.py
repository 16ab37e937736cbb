"""A scripted crew for polybrain, and the pages that it reads."""

import re

from support.server import call

BIKES = """<html><head><title>Bike sales</title>
<meta property="article:published_time" content="2025-03-04T10:00:00Z"></head><body>
<p>The shop opened in Leeds. It sold 12,000 bikes in 2025. The company did not raise its prices.</p>
<p>Revenue was $4.2 million.</p></body></html>"""
HELMETS = "<html><head><title>Helmets</title></head><body><p>Riders bought 48,000 helmets.</p></body></html>"


def claim(text, url, *quotes):
    return {"text": text, "url": url, "quotes": list(quotes) or [text]}


def stage_of(request):
    marks = {
        "You plan research": "plan",
        "You gather evidence": "research",
        "You compute": "build",
        "You write a brief": "synthesis",
        "You check statements": "verification",
    }
    return next((stage for mark, stage in marks.items() if mark in request.system), None)


def task_of(request):
    found = re.search(r"Your task: Find (\w+)", request.prompt)
    return found and found[1]


def restate(request):
    return " ".join(
        f"{text[:-1]} [{id}]." for id, text in re.findall(r"(?m)^\[(\w+\.\d+)\] (.*)", request.prompt)
    )


def pass_all(request):
    return {"verdicts": [{"id": id, "verdict": "PASS"} for id in re.findall(r"(?m)^(s\d+):", request.prompt)]}


def statements_in(request):
    return dict(re.findall(r"(?m)^([sh]\d+): (.*)", request.prompt))


def judging(request, passes):
    """Verdicts by a test of each statement's text."""
    verdicts = {id: "PASS" if passes(text) else "FAIL" for id, text in statements_in(request).items()}
    return {"verdicts": [{"id": id, "verdict": verdict} for id, verdict in verdicts.items()]}


def trusting(request):
    """It passes all but the statement that tests it."""
    test = false_statement(request)
    return {
        "verdicts": [
            each | {"verdict": "FAIL"} if each["id"] == test else each
            for each in pass_all(request)["verdicts"]
        ]
    }


def false_statement(request):
    """The last one, if it is a sentence of the passages with a digit changed."""
    *_, (id, text) = (None, ""), *statements_in(request).items()
    passages = request.prompt.partition("\nStatements:\n")[0]
    return id if text not in passages and re.sub(r"\d", "0", text) in re.sub(r"\d", "0", passages) else None


def careful(request):
    """A verifier that passes its test: it fails a statement with a figure that no passage has."""
    passages = request.prompt.partition("\nStatements:\n")[0]
    return judging(
        request, lambda text: all(each in passages for each in re.findall(r"\d[\d,.]*\d|\d", text))
    )


def crew(tasks, *, reads=False, **stages):
    """`tasks` maps each task's id to its claims, or to any other reply. `stages` replaces a stage's reply."""

    def research(request):
        answer = tasks[task_of(request)]
        if reads and not request.results:
            return call("read_page", url=answer[0]["url"], query=answer[0]["text"])
        return {"claims": answer} if isinstance(answer, list) else answer

    plan = {"tasks": [{"id": id, "role": "researcher", "goal": f"Find {id}"} for id in tasks]}
    replies = {
        "plan": plan,
        "research": research,
        "synthesis": restate,
        "verification": trusting,
        None: "OK",
        **stages,
    }

    def script(request):
        reply = replies[stage_of(request)]
        while callable(reply):
            reply = reply(request)
        return reply

    return script
