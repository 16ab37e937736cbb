"""A report is one HTML file, with no script and no outside request. Every value in it is escaped."""

from functools import cache

import jinja2

from polyroute.checking.reports import marking, naming
from polyroute.formats.resources import packaged
from polyroute.formats.text import printable


def render(package: str, template: str, **values: object) -> str:
    """Fill a package's template, which extends `frame.html.j2` and may import from `parts.html.j2`."""
    return printable(_compiled(package, template).render(**values))


@cache
def _compiled(package: str, template: str) -> jinja2.Template:
    loader = jinja2.FunctionLoader(lambda name: packaged("checking", "reports", name).read_text("utf-8"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(is_web=naming.is_web, name_of=naming.name_of, laid_out=marking.laid_out)
    return environment.from_string(packaged(package, template).read_text("utf-8"))
