"""`runs export`."""

from pathlib import Path

import click

from polyroute.cli import output, results
from polyroute.cli.help import Command


@click.command(cls=Command)
@click.argument("run_id", metavar="ID")
@click.argument("file", type=click.Path(path_type=Path))
@output.force_option
@output.json_option
def export(run_id: str, file: Path, force: bool, as_json: bool) -> None:
    """Write a brief as .docx, .html, .md or .bib, by FILE's extension.

    polyroute runs export last brief.docx
    """
    from polyroute.brain import export as exporting

    exported = exporting.export(results.found(run_id, "brain"), file, force=force)
    output.show(exported, as_json, lambda _: output.say(f"wrote {exported.path}"))
