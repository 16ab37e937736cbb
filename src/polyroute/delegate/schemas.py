"""JSON Schemas: which are taken, and what an answer lacks to fit one."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from polyroute.errors import PolyrouteError, nearest
from polyroute.formats.text import listed, one_line

_DRAFT = re.compile(r"draft-0[3467]|20\d\d-\d\d")
_NO_RULES = re.compile(
    r"\$(?:schema|id|comment|defs|vocabulary|(?:dynamic|recursive)?[aA]nchor)|id|definitions|title|description"
    r"|default|examples?|deprecated|readOnly|writeOnly|content(?:Encoding|MediaType|Schema)|x-.*"
    r"|then|else|m(?:in|ax)Contains|exclusiveM(?:in|ax)imum|required"
    r"|nullable|discriminator|externalDocs|propertyOrdering"  # OpenAPI's
)
"""The keywords that only describe, or that another one reads."""
_EXAMPLE = '{"type": "object", "properties": {"total": {"type": "number"}}}'
_MEND = "Mend it; json-schema.org describes the format."
_PATTERNS = FormatChecker([])


@_PATTERNS.checks("regex", regex.error)
def _is_pattern(value: object) -> bool:
    return not isinstance(value, str) or bool(regex.compile(value))


def check(schema: Mapping[str, Any]) -> None:
    """Refuse a schema that is invalid, refers outside itself, or does not hold what it seems to."""
    try:
        text = json.dumps(schema, default=repr)
        if json.loads(text) != _as_lists(schema):
            raise PolyrouteError(
                "the schema has a key or a value that JSON lacks, such as a date", hint="Put it in quotes."
            )
        kind = _kind(schema)
        kind.check_schema(dict(schema), format_checker=_PATTERNS)
        draft, validator = specification_with(kind.META_SCHEMA["$schema"]), _validator(schema)
        found: dict[int, tuple[Any, Any]] = {}
        _gather(schema, Registry().resolver_with_root(draft.create_resource(schema)), draft, found)
        for part, resolver in found.values():  # one that leads back to itself does so for any value
            list(validator.descend({}, part, resolver=resolver))
        parts = [part for part, _ in found.values()]
        if "unevaluatedProperties" in text:  # for that, jsonschema reads the patterns itself, with `re`
            for pattern in (each for part in parts for each in part.get("patternProperties", ())):
                re.compile(pattern)
    except SchemaError as error:
        raise PolyrouteError(
            f"the schema is invalid at {error.json_path}: {one_line(error.message)}", hint=_MEND
        ) from None
    except re.error as error:
        raise PolyrouteError(
            f"beside unevaluatedProperties, the pattern {error.pattern!r} cannot be read",
            hint="Use additionalProperties.",
        ) from None
    except (RecursionError, TypeError, AttributeError, ValueError):
        raise PolyrouteError(
            "the schema is invalid: it is malformed, or refers to itself without end", hint=_MEND
        ) from None
    if schema and not schema.keys() & {*kind.VALIDATORS} - {"format"}:
        raise PolyrouteError(
            "the schema holds no JSON Schema keyword, so anything would fit it",
            hint=f"Write it as in {_EXAMPLE}.",
        )
    _refuse_unknown_keywords(parts, kind.VALIDATORS, text)


def _refuse_unknown_keywords(parts: Sequence[Mapping[str, Any]], known: Collection[str], text: str) -> None:
    """A key that a reference in the schema's `text` leads through is a place for parts."""
    keys = dict.fromkeys(key for part in parts for key in part if key not in known)
    if unknown := [key for key in keys if not (_NO_RULES.fullmatch(key) or f'"#/{key}' in text)]:
        hint = f"Fields go under `properties`, as in {_EXAMPLE}. Start a keyword of your own with `x-`."
        if meant := nearest(unknown[0].lower(), known, 0.85):
            hint = f"Did you mean '{meant}'?"
        raise PolyrouteError(
            f"the schema has unknown keywords, which would check nothing: {listed(unknown)}", hint=hint
        )


def faults(data: Any, schema: Mapping[str, Any]) -> Iterator[str]:
    return (f"{error.json_path}: {one_line(error.message)}" for error in _validator(schema).iter_errors(data))


def _validator(schema: Mapping[str, Any]) -> Any:
    # With `$schema`, a reference to the whole would bring jsonschema's own class back.
    kind, rules = _kind(schema), {key: value for key, value in schema.items() if key != "$schema"}
    return kind(rules, registry=Registry(), format_checker=kind.FORMAT_CHECKER)


def _as_lists(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {key: _as_lists(value) for key, value in data.items()}
    return list(map(_as_lists, data)) if isinstance(data, list | tuple) else data


def _gather(part: Any, resolver: Any, draft: Any, found: dict[int, tuple[Any, Any]]) -> None:
    """Each schema that is within this one or that it refers to, with its resolver."""
    if not isinstance(part, dict) or id(part) in found:
        return
    found[id(part)] = part, resolver
    for key in {"$ref", "$dynamicRef"} & part.keys():
        try:
            target = resolver.lookup(part[key])
        except Unresolvable:
            raise PolyrouteError(
                f"the schema refers to '{part[key]}', which is not in it",
                hint="Nothing is fetched for a schema. Copy that part into its `$defs`.",
            ) from None
        _gather(target.contents, target.resolver, draft, found)
    for inner in draft.create_resource(part).subresources():
        _gather(inner.contents, resolver.in_subresource(inner), draft, found)


def _kind(schema: Mapping[str, Any]) -> Any:
    """A draft is known by its name, however its address is spelled."""
    found = _DRAFT.search(str(schema.get("$schema", "")))
    return _exact(found[0] if found else "2020-12")


@cache
def _exact(draft: str) -> Any:
    """The draft's validator, with decimals as they are written, and with JavaScript's patterns too."""
    site = "http://json-schema.org" if draft.startswith("draft") else "https://json-schema.org/draft"
    kind = validators.validator_for({"$schema": f"{site}/{draft}/schema"}, default=Draft202012Validator)

    def multiple_of(validator: Any, step: float, value: Any, _: object) -> Iterator[ValidationError]:
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value!r} is not a multiple of {step}")

    def pattern(validator: Any, wanted: str, value: Any, _: object) -> Iterator[ValidationError]:
        if isinstance(value, str) and not regex.search(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def by_pattern(validator: Any, rules: dict[str, Any], value: Any, _: object) -> Iterator[ValidationError]:
        if not isinstance(value, dict):
            return
        for name in value:
            for wanted in (each for each in rules if regex.search(each, name)):
                yield from validator.descend(value[name], rules[wanted], path=name, schema_path=wanted)

    def others(validator: Any, rule: Any, value: Any, schema: dict[str, Any]) -> Any:
        if not isinstance(value, dict):
            return ()
        patterns = schema.get("patternProperties", ())
        matched = (name for name in value if any(regex.search(each, name) for each in patterns))
        known = {"properties": {*schema.get("properties", ()), *matched}}
        return kind.VALIDATORS["additionalProperties"](validator, rule, value, known)

    def of_type(validator: Any, wanted: Any, value: Any, schema: dict[str, Any]) -> Any:
        is_let_off = value is None and schema.get("nullable") is True
        return () if is_let_off else kind.VALIDATORS["type"](validator, wanted, value, schema)

    own = {"type": of_type, "multipleOf": multiple_of, "pattern": pattern, "patternProperties": by_pattern}
    return validators.extend(kind, own | {"additionalProperties": others})  # type: ignore[no-untyped-call]
