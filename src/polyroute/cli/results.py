"""Decisions and run results, for people."""

from collections import Counter
from typing import Any

from polyroute.cli import output
from polyroute.cli.output import say
from polyroute.formats.text import counted, one_line


def finish(result: dict[str, Any], as_json: bool) -> int:
    """Show the result of any operation, and give its exit status."""
    output.show(result, as_json, plainly)
    if as_json and result.get("error"):
        output.explain(result["error"], result.get("hint"))
    return output.EXIT_CODES[result.get("status", "ok")]


def plainly(result: dict[str, Any]) -> None:
    """The answer goes to stdout, and all that is about it to stderr."""
    if "task" in result:
        decision(result)
        return
    run_id, status = result.get("run_id"), result["status"]
    if status in ("running", "interrupted"):
        say(f"{run_id} is {status}")
        output.table([(f"  {label}", state) for label, state in result.get("progress", {}).items()])
        say(f"Next: polyroute runs {'show --wait' if status == 'running' else 'resume'} {run_id}", err=True)
        return
    if result.get("text"):
        say(result["text"].rstrip())
    elif "claims" in result and "text" not in result:
        _claims(result["claims"])
    output.warn(result.get("warnings", ()))
    for gap in result.get("gaps", ()):
        if gap != result.get("error") and not (
            "report" in result and result["text"]
        ):  # a brief names its own
            say(gap, lead="gap: ", colour="yellow", err=True)
    if result.get("error"):
        output.explain(result["error"], result.get("hint"))
    if run_id:
        _footer(result)


def decision(routed: dict[str, Any]) -> None:
    chosen = routed["decision"]
    model = "/".join(filter(None, [chosen["provider"], chosen["model"]])) or "the runtime's default"
    children = chosen["child_lane"] and f"{chosen['parallel_subtasks']} × {chosen['child_lane']}"
    rows = {
        "lane": f"{chosen['lane']} (rule {chosen['rule']}: {'; '.join(chosen['reasons'])})",
        "inferred": ", ".join(f"{name}={value}" for name, value in chosen["inferred"].items()),
        "children": children,
        "model": f"{model} (from: {chosen['model_source']})",
        "fallbacks": ", ".join(each["model"] for each in chosen["candidates"][1:]),
        "tools": chosen["kind"] != "parent"
        and f"{', '.join(chosen['toolsets']) or 'none'} (profile {chosen['profile']})",
        "command": chosen["command"],
    }
    say(one_line(routed["task"]["description"], 100) or "(no description)")
    output.table([(f"  {name}", value) for name, value in rows.items() if value])
    output.warn(chosen["warnings"])


def _claims(claims: list[dict[str, Any]]) -> None:
    colours = {"supported": "green", "unjudged": None, "uncited": None, "unreachable": "yellow"}
    for claim in claims:
        say(
            f"{claim['id']}: {one_line(claim['text'], 160)}",
            lead=f"{claim['status']:<16}",
            colour=colours.get(claim["status"], "red"),
        )
        if claim["status"] not in ("supported", "unjudged", "uncited"):
            say(f"{'':<16}{claim['reason']} ({claim['url']})")
    counts = Counter(claim["status"] for claim in claims)
    say(counted(len(claims), "claim") + "".join(f", {count} {status}" for status, count in counts.items()))


def _spent(usage: dict[str, Any]) -> str:
    cost = "cost unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}"
    return f"{usage['input_tokens']:,} in, {usage['output_tokens']:,} out, {cost}"


def _footer(result: dict[str, Any]) -> None:
    status = result["status"]
    say(f" · run {result['run_id']}", lead=status, colour=output.COLOURS.get(status), err=True)
    for name, usage in result.get("usage_by_role" if "report" in result else "usage_by_model", {}).items():
        say(f"  {name}: {_spent(usage)}", err=True)
    if "report" in result:
        removed = f" ({result['removed']} removed; it says why)" if result["removed"] else ""
        say(f"  report: {result['report']}{removed}", err=True)
    if "plan" in result:
        say(
            f"  edit {result['run_dir']}/orchestrator.json, then give it to `polyroute brain --plan`",
            err=True,
        )
    if status in ("partial", "cancelled"):
        say(f"  to try the rest again: polyroute runs resume {result['run_id']}", err=True)
