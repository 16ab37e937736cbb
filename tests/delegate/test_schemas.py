"""Which schemas are taken, as people write them, and which answers fit."""

import json
from datetime import date

import pytest

from polyroute.delegate import schemas, structured
from polyroute.errors import PolyrouteError

DRAFT_7 = {"$schema": "https://json-schema.org/draft-07/schema"}
ORDER = {"zip": "02134", "note": "Run ```make all``` first"}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "objekt"}, "invalid at $.type"),
        ({"properties": {"a": {"$ref": "http://schemas.example/a.json"}}}, "which is not in it"),
        ({"$ref": "#/$defs/absent"}, "which is not in it"),
        ({"$ref": "other.json"}, "which is not in it"),
        ({"$ref": "#"}, "without end"),
        ({"properties": {"a": {"allOf": [{"$ref": "#/properties/a"}]}}}, "without end"),
        (DRAFT_7 | {"$ref": "#/$defs/a", "$defs": {"a": {"minimun": 3}}}, "Did you mean 'minimum'?"),
        ({"pattern": "("}, "invalid at $.pattern"),
        ({"vendor": "string"}, "no JSON Schema keyword"),
        ({"format": "pdf", "total": 12}, "no JSON Schema keyword"),
        ([], "holds no JSON Schema"),
        ({"type": "object", "vendor": {}, "total": {"type": "number"}}, "check nothing: vendor, total"),
        ({"type": "object", "Properties": {}, "Required": []}, "Did you mean 'properties'?"),
        ({"properties": {"a": {"items": {"maxlength": 3}}}}, "Did you mean 'maxLength'?"),
        ({"patternProperties": {r"\p{L}": {}}, "unevaluatedProperties": False}, "Use additionalProperties"),
    ],
)
def test_a_bad_schema_is_refused_before_anything_starts(cli, machine, schema, message):
    machine.write("schema.json", json.dumps(schema))
    assert message in cli("run", "Extract", "--schema", "schema.json", code=2).stderr


@pytest.mark.parametrize("schema", [{"const": date(2024, 3, 1)}, {"properties": {False: {}}}])
def test_what_json_lacks_is_refused_from_a_program(schema):
    with pytest.raises(PolyrouteError, match="JSON lacks"):
        schemas.check(schema)


@pytest.mark.parametrize("in_task", [False, True])
def test_a_yaml_schema_is_read_as_it_is_meant(cli, machine, in_task):
    lines = [
        "properties:",
        "  no: {enum: [yes, no, SE, NO, 01, 10:30, 7, 1.5, true, null], examples: [2024-03-01]}",
        "  2024: {type: [string, null], default: off, description: it's so}",
        "  schema: {type: string}",
        "required: [no]",
        "additionalProperties: no",
    ]
    text = "description: x\ncache: yes\nschema:\n  " + "\n  ".join(lines) if in_task else "\n".join(lines)
    options = ["--file" if in_task else "--schema", machine.write("s.yaml", text)]
    assert cli("route", "x", *options, "--json").json["task"]["schema"] == {
        "properties": {
            "no": {
                "enum": ["yes", "no", "SE", "NO", "01", "10:30", 7, 1.5, True, None],
                "examples": ["2024-03-01"],
            },
            "2024": {"type": ["string", "null"], "default": "off", "description": "it's so"},
            "schema": {"type": "string"},
        },
        "required": ["no"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("schema", "fitting", "unfit"),
    [
        ({"multipleOf": 0.01}, [19.99, 0.07, 3, 1e300], [0.005]),
        ({"type": "string", "format": "date-time"}, ["2024-03-01T10:00:00Z"], ["yesterday"]),
        ({"type": "string", "format": "uri"}, ["https://a.example/x"], ["no address"]),
        ({"pattern": r"^(?<name>\p{L}+)$"}, ["Łódź"], ["a1"]),
        (
            {"patternProperties": {r"^\p{Lu}": {"type": "number"}}, "additionalProperties": False},
            [{"É": 1}],
            [{"É": ""}, {"é": 1}],
        ),
        (DRAFT_7 | {"items": [{"type": "number"}], "additionalItems": False}, [[1]], [[""], [1, 2]]),
        (DRAFT_7 | {"multipleOf": 0.01, "items": {"$ref": "#"}}, [[19.99]], [[0.005]]),
        (
            {"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 1, "exclusiveMinimum": True},
            [2],
            [1],
        ),
        ({"type": "object", "title": "A", "x-own": 1, "properties": {"vendor": {"example": "B"}}}, [{}], [1]),
        ({"type": "string", "nullable": True}, [None, ""], [1]),
        ({"$ref": "#/components/a", "components": {"a": {"type": "number"}}}, [1], [""]),
    ],
)
def test_what_fits(schema, fitting, unfit):
    schemas.check(schema)
    assert [structured.fault(json.dumps(each), schema) for each in fitting] == [None] * len(fitting)
    assert all(structured.fault(json.dumps(each), schema) for each in unfit)


@pytest.mark.parametrize(
    "reply",
    [
        "```json\n%s\n```",
        "I read it with:\n```bash\ncat order.txt\n```\nThe order:\n```json\n%s\n```",
        'The file has:\n```\n{"zip": 2134}\n```\nSo:\n```JSON\r\n%s\r\n```\nDone.',
        "```json\n%s",
        "```json %s```",
        "Here is the order:\n%s",
        "The order is: %s.\nAsk if you need more [1].",
        "I ran:\n```python\nx = {'a': 1}\n```\n%s",
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_found_where_models_put_it(reply, indent):
    assert structured.data_in(reply % json.dumps(ORDER, indent=indent)) == ORDER


@pytest.mark.parametrize(
    "reply",
    [
        'Here:\n[\n{"a": 1}\n,\n{"a": 2',
        '```json\n{"all": [\n{"a": 1}\n',
        'Either:\n{"a": 1}\nor:\n{"a": 2}',
        'I could not make {"a": 1} out.',
        "See:\n[1]",
        "```python\n[1, 2]\n```",
    ],
)
def test_a_part_of_broken_json_or_one_of_two_is_no_answer(reply):
    assert structured.data_in(reply) is None
