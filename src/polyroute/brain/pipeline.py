"""The stages of a brief, in their fixed order, and the files that they leave in the run folder."""

from pathlib import Path

from msgspec.structs import replace

from polyroute.brain import brief, report, research
from polyroute.brain import plan as planning
from polyroute.brain.brief import Findings
from polyroute.brain.plan import BadPlan, Plan
from polyroute.brain.request import BrainRequest
from polyroute.brain.result import Brief
from polyroute.brain.sources import GivenSources
from polyroute.brain.synthesis import Synthesis
from polyroute.crew.members import Crew
from polyroute.errors import PolyrouteError
from polyroute.evidence.check import listed
from polyroute.formats.text import printable
from polyroute.runs.answers import Answer
from polyroute.runs.requests import RunStatus
from polyroute.runtimes.hermes.runner import SEARCH_HINT
from polyroute.runtimes.jobs import Reply


class Pipeline:
    """Checks on construction that the run can work, so that a refusal comes before any model call."""

    def __init__(self, request: BrainRequest, crew: Crew, sources: GivenSources) -> None:
        self._request, self._crew, self._sources = request, crew, sources
        self._session = crew.calls.session
        self._folder: Path = self._session.run.folder
        may_search = "web_search" in crew.tools("researcher")
        self._has_web = may_search and crew.inventory.can_search and not request.sources_only
        if not self._has_web and not request.sources_only:
            why = (
                "Hermes has no working web search"
                if may_search
                else "researchers may not use web_search here"
            )
            if not sources.addresses:
                raise PolyrouteError(f"{why}, and no --source was given", hint=SEARCH_HINT)
            crew.warnings.append(f"{why}, so only the given sources are used")
        self._roles = ["researcher", "builder"] if "terminal" in crew.tools("builder") else ["researcher"]
        self._plan = request.plan
        if self._plan and any(task.role not in self._roles for task in self._plan.work):
            raise PolyrouteError(
                "the plan has a builder, which has no terminal here", hint="Remove that task."
            )

    def run(self) -> Brief:
        stored = self._folder / "orchestrator.json"
        plan = planning.from_file(stored) if stored.exists() else self._plan or self._ask_for_plan()
        if isinstance(plan, Answer):
            return self._finish(
                Findings(self._request.objective), "failed", f"no usable plan: {plan.error}", plan.hint
            )
        asked = {name: getattr(self._request, name) for name in ("objective", "sources_only", "style")}
        plan = replace(plan, **asked, sources=self._sources.named)
        self._session.run.write(stored.name, plan)
        if self._request.plan_only:
            text = stored.read_text("utf-8")
            return Brief(status="ok", text=text, plan=plan, warnings=self._warnings())

        work = research.run(plan, self._crew, self._sources, self._has_web)
        for each in work:
            self._write(f"task_{each.task.id}.md", brief.task_file(each))
        gaps = [*self._sources.gaps, *(each.gap for each in work if each.gap)]
        findings = Findings(
            plan.objective, work, [claim for each in work for claim in each.claims], gaps=gaps
        )
        if not any(each.passed for each in work):
            hints = [each.answer.hint for each in work if each.answer.hint]
            hint = hints[0] if hints else f"{self._folder / 'verification.md'} and the task files say why."
            return self._finish(findings, "failed", "no evidence was gathered, so there is no brief", hint)

        synthesis = Synthesis(plan, work, self._sources.library)
        synthesis.write(self._crew, self._request.style)
        synthesis.verify(self._crew)
        claims = synthesis.claims()
        urls = {claim.id: claim.url for claim in claims}
        cited = dict.fromkeys(urls[id] for each in synthesis.statements for id in each.cites if id in urls)
        findings = replace(
            findings,
            claims=claims,
            blocks=synthesis.blocks,
            removed=synthesis.removed,
            sources=[self._sources.library.page(url) for url in cited],
            notes=synthesis.notes,
            gaps=[*gaps, *synthesis.gaps],
        )
        whole = not (synthesis.gaps or self._sources.may_come_back) and all(
            each.answer.status == "ok" for each in work
        )
        return self._finish(findings, "ok" if whole else "partial")

    def _ask_for_plan(self) -> Plan | Answer:
        def complaint(reply: Reply) -> str | None:
            try:
                planning.from_reply(reply.text, reply.status == "cut_off", self._roles)
            except BadPlan as error:
                return str(error)
            return None

        prompt = planning.prompt(self._request.objective, self._roles, self._sources.addresses)
        answer = self._crew.ask("orchestrator", "plan", prompt, complaint)
        if answer.error:
            return answer
        plan, mended = planning.from_reply(answer.text, answer.cut_off, self._roles)
        self._crew.warnings += [f"the plan was mended: {fault}" for fault in mended]
        self._crew.warnings += ["the plan was cut off; its finished tasks are used"] if answer.cut_off else []
        return plan

    def _finish(
        self, findings: Findings, status: RunStatus, error: str | None = None, hint: str | None = None
    ) -> Brief:
        status = "cancelled" if self._session.stopped() else status
        text = brief.markdown(findings) if status in ("ok", "partial") else ""
        if text:
            self._write("synthesis.md", text)
        self._write("verification.md", brief.verification(findings))
        self._write("report.html", report.html(findings, status, self._session.run.id, self._session.ledger))
        return Brief(
            status=status,
            text=text,
            error=error if status == "failed" else None,
            hint=hint if status == "failed" else None,
            claims=listed(findings.claims),
            gaps=tuple(findings.gaps),
            removed=len(findings.removed) + len(findings.rejected()),
            warnings=self._warnings(),
            report=str(self._folder / "report.html"),
        )

    def _warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._crew.warnings))

    def _write(self, name: str, text: str) -> None:
        self._session.run.write_text(name, printable(text))
