"""JSON that may hold comments and trailing commas, within limits and with positions."""

import json
import re

from polyroute.errors import PolyrouteError
from polyroute.formats import yaml_file
from polyroute.formats.yaml_file import Document, Node, check_limits

_TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z))|(?P<scalar>"(?:[^"\\\n]|\\.)*+"?|[^\s,:\[\]{}"/]+)|[][{},]""",
    re.DOTALL,
)
_TEXTS = ("description", "context", "check", "ask", "subtasks", "domains", "objective", "goal", "style")


def parse(text: str, name: str) -> Document:
    top = Node("list", 0, 0)
    stack = [top]
    ignored: list[tuple[int, int]] = []
    comma, count = None, 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "comment":
            ignored.append(token.span())
            continue
        if token[0] in "]}":
            if comma and stack[-1].children:
                ignored.append(comma)
            if len(stack) > 1:
                stack.pop().end = token.end()
        elif token[0] != ",":
            count += 1
            node = Node("scalar", *token.span(), token[0].strip('"'), flow=True)
            stack[-1].children.append(node)
            if token[0] in "[{":
                node.kind = "map" if token[0] == "{" else "list"
                stack.append(node)
        comma = token.span() if token[0] == "," else None
        check_limits(name, count, len(stack) - 1)
    plain = _blanked(text, sorted(ignored))
    try:
        data = json.loads(plain) if plain.strip() else None
    except ValueError as error:
        line, problem = getattr(error, "lineno", 1), getattr(error, "msg", error)
        hint = yaml_file.slip_in(plain.split("\n")[line - 1]) or "Mend the JSON there."
        raise PolyrouteError(f"{name}:{line}: not valid JSON: {problem}", hint=hint) from None
    return Document(name, text, data, top.children[0] if top.children else None)


def parse_either(text: str, name: str, schema_key: str | None = "schema") -> Document:
    """A task or plan, or with no `schema_key` a schema, which may be JSON or YAML."""
    is_named_json = name.lower().endswith(".json")
    try:
        document = parse(text, name)
    except PolyrouteError:
        if is_named_json:
            raise
        document = Document(name, text, None)
    if document.data is None and not is_named_json:
        document = yaml_file.with_json_values(yaml_file.parse(text, name), schema_key)
    document.refuse_repeated_keys()
    if error := next(document.cut_texts(_TEXTS), None):
        raise error
    return document


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], re.sub(r"[^\n]", " ", text[start:end])]
        position = end
    return "".join(pieces) + text[position:]
