"""Answers that must be JSON, and may have to fit a JSON Schema."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.runs import replies

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_FAULTS_NAMED = 5


def check_schema(schema: Mapping[str, Any]) -> None:
    """Refuse a schema that is invalid, or that refers to anything outside itself."""
    from jsonschema import SchemaError
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    def follow(resource: Any, resolver: Any) -> None:
        contents = resource.contents if isinstance(resource.contents, dict) else {}
        for key in {"$ref", "$dynamicRef"} & contents.keys():
            try:
                resolver.lookup(contents[key])
            except Unresolvable:
                raise PolyrouteError(
                    f"the schema refers to '{contents[key]}', which is not in it",
                    hint="Nothing is fetched for a schema. Copy that part into its `$defs`.",
                ) from None
        for inner in resource.subresources():
            follow(inner, resolver.in_subresource(inner))

    hint = "Mend it; json-schema.org describes the format."
    try:
        _validator(schema).check_schema(dict(schema))
        whole = Resource.from_contents(schema, default_specification=DRAFT202012)
        follow(whole, Registry().resolver_with_root(whole))
        fault("{}", schema)
    except SchemaError as error:
        raise PolyrouteError(
            f"the schema is invalid at {error.json_path}: {one_line(error.message)}", hint=hint
        ) from None
    except (RecursionError, TypeError, AttributeError):
        raise PolyrouteError(
            "the schema is invalid: it is malformed, or refers to itself without end", hint=hint
        ) from None
    if schema and not schema.keys() & {*_validator(schema).VALIDATORS}:
        example = '{"type": "object", "properties": {"total": {"type": "number"}}}'
        raise PolyrouteError(
            "the schema holds no JSON Schema keyword, so anything would fit it",
            hint=f"Write it as in {example}.",
        )


def data_in(text: str) -> Any:
    """The JSON value that an answer is; None if it is not one."""
    data = replies.whole_json(text)
    try:
        json.dumps(data, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    return data


def fault(text: str, schema: Mapping[str, Any] | None) -> str | None:
    """What is wrong with an answer, in words for the model that wrote it."""
    data = data_in(text)
    if data is None and text.strip() != "null":
        return "it is not JSON"
    errors = list(islice(_validator(schema).iter_errors(data), _FAULTS_NAMED)) if schema else []
    listed = "; ".join(f"{error.json_path}: {one_line(error.message)}" for error in errors)
    return f"it does not fit the schema ({listed})" if errors else None


def _validator(schema: Mapping[str, Any]) -> "Validator":
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    kind = validators.validator_for(schema, default=Draft202012Validator)
    return kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
