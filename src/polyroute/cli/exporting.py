"""`runs export`."""

from pathlib import Path

import click

from polyroute.cli import output, results


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("file", type=click.Path(path_type=Path))
@output.force_option
@output.json_option
def export(run_id: str, file: Path, force: bool, as_json: bool) -> None:
    """Write a brief as .docx, .html, .md or .bib, by FILE's extension."""
    from polyroute.brain import export as exporting

    exported = exporting.export(results.found(run_id, "brain"), file, force=force)
    output.show(exported, as_json, lambda _: output.say(f"wrote {exported.path}"))
