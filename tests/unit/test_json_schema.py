"""The JSON Schema checker, against python3-jsonschema on generated schemas and values."""

import json
import os
import random
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("COVEY_BINARY", ROOT / "build/covey")).parent

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"]
KEYS = ["a", "b", "ab", "é", "c/d"]
TEXTS = ["", "a", "ab", "ba", "abc", "é", "😀😀", "12", "false", "a\0b", "A-1"]
NUMBERS = [0, 1, 1.0, -1, 2, 2.5, 3, 6, -0.0, 0.25, 2**53, 2**53 + 1, 1e3]
PATTERNS = ["^a", "b$", "^[a-c]+$", r"^\d{2}$", r"\u00e9", "^.{2}$", "^(?!a)", r"[A-Z]-\d|^$"]
DEFINED = {"plain": "plain", "a/b~": "a~1b~0", "per cent": "per%20cent"}


def ask(cases):
    lines = "".join(json.dumps({"schema": s, "values": values}) + "\n" for s, values in cases)
    run = subprocess.run(
        [PROGRAMS / "check_schemas"], input=lines, capture_output=True, text=True, check=True
    )
    return [json.loads(line) for line in run.stdout.splitlines()]


class Generator:
    def __init__(self, seed, is_draft_7):
        self.random = random.Random(seed)
        self.is_draft_7 = is_draft_7
        self.may_refer = False

    def some(self, choices, least=0):
        return self.random.sample(choices, self.random.randint(least, 3))

    def value(self, depth=2):
        kind = self.random.randrange(5 if depth else 3)
        if kind == 3:
            return [self.value(depth - 1) for _ in range(self.random.randrange(4))]
        if kind == 4:
            return {key: self.value(depth - 1) for key in self.some(KEYS)}
        return self.random.choice([NUMBERS, TEXTS, [True, False, None]][kind])

    def assertions(self):
        pick = self.random.choice
        counts = [
            f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties")
        ]
        bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
        return {
            "type": lambda: pick([pick(TYPES), self.some(TYPES, 1)]),
            "const": lambda: self.value(1),
            # In an enum, python3-jsonschema 4.10 takes [true] for [1].
            "enum": lambda: self.some([*NUMBERS, *TEXTS, True, None, [], {"a": "ab"}], 1),
            "multipleOf": lambda: pick([2, 3]),
            "pattern": lambda: pick(PATTERNS),
            "uniqueItems": lambda: pick([True, False]),
            "required": lambda: self.some(KEYS),
            "format": lambda: "email",
            **dict.fromkeys(counts, lambda: self.random.randrange(4)),
            **dict.fromkeys(bounds, lambda: pick(NUMBERS)),
        }

    def applicators(self, depth):
        def one():
            return self.schema(depth - 1)

        def several():
            return [one() for _ in range(self.random.randint(1, 3))]

        def by(keys, make):
            return lambda: {key: make() for key in self.some(keys, 1)}

        single = ["not", "if", "then", "else", "contains", "propertyNames", "additionalProperties"]
        common = {
            **dict.fromkeys(single, one),
            **dict.fromkeys(["allOf", "anyOf", "oneOf"], several),
            "properties": by(KEYS, self.member(one)),
            "patternProperties": by(PATTERNS[:4], one),
        }
        if self.is_draft_7:
            either = by(KEYS, lambda: self.random.choice([one(), self.some(KEYS)]))
            return {**common, "items": several, "additionalItems": one, "dependencies": either}
        return {
            **common,
            "items": self.member(one),
            "prefixItems": several,
            "dependentRequired": by(KEYS, lambda: self.some(KEYS)),
            "dependentSchemas": by(KEYS, one),
        }

    def member(self, make):
        """The schema of a part of the value may be the whole schema again."""
        return lambda: {"$ref": "#"} if self.random.random() < 0.2 else make()

    def schema(self, depth):
        if self.random.random() < 0.08:
            return self.random.random() < 0.6
        groups = [self.assertions(), *[self.applicators(depth)] * (2 if depth else 0)]
        schema = {}
        for _ in range(self.random.randint(1, 3)):
            name, make = self.random.choice(list(self.random.choice(groups).items()))
            schema[name] = make()
        if "if" in schema:
            schema[self.random.choice(["then", "else"])] = self.schema(0)
        if "contains" in schema and not self.is_draft_7:
            schema[self.random.choice(["minContains", "maxContains"])] = self.random.randrange(3)
        if self.may_refer and self.random.random() < 0.15:
            schema["$ref"] = f"#/{self.shelf}/{self.random.choice(list(DEFINED.values()))}"
        return schema

    @property
    def shelf(self):
        return "definitions" if self.is_draft_7 else "$defs"

    def case(self):
        self.may_refer = False
        defined = {name: self.schema(1) for name in DEFINED}
        self.may_refer = True
        dialect = {"$schema": DRAFT_7} if self.is_draft_7 else {}
        schema = {**dialect, self.shelf: defined, "allOf": [self.schema(2)]}
        return schema, [self.value() for _ in range(20)]


@pytest.mark.parametrize("oracle", [jsonschema.Draft202012Validator, jsonschema.Draft7Validator])
def test_it_agrees_with_python_jsonschema(oracle):
    generator = Generator(1, oracle is jsonschema.Draft7Validator)
    cases = [generator.case() for _ in range(int(os.environ.get("COVEY_SCHEMAS", "1500")))]
    verdicts = []
    for (schema, values), answer in zip(cases, ask(cases), strict=True):
        assert "refusal" not in answer, schema
        for value, fits in zip(values, answer["fits"], strict=True):
            assert fits == oracle(schema).is_valid(value), (json.dumps(schema), value)
        verdicts += answer["fits"]
    assert 0.3 < sum(verdicts) / len(verdicts) < 0.8


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        # Here python3-jsonschema departs from the standard, or does not know the keyword.
        ({"multipleOf": 0.01}, [19.99, 0.07, 3], [0.015]),
        ({"pattern": "^yes$"}, ["yes"], ["yes\n"]),
        ({"enum": [[1], {"a": 0}]}, [[1.0], {"a": 0}], [[True], {"a": False}]),
        ({"type": "string", "nullable": True}, [None, "a"], [1]),
        # A check that cannot finish is no pass, even under `not`.
        ({"not": {"pattern": "^(a+)+(?:b|c)"}}, ["d"], ["a" * 60 + "d"]),
        (
            {
                "not": {"$ref": "#/$defs/a"},
                "$defs": {"a": {"oneOf": [{"items": {"$ref": "#"}}] * 2}},
            },
            [1],
            [json.loads("[" * 60 + "]" * 60)],
        ),
    ],
)
def test_what_the_oracle_cannot_tell(schema, good, bad):
    assert ask([(schema, good + bad)]) == [{"fits": [True] * len(good) + [False] * len(bad)}]


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ({"unevaluatedProperties": False}, "cannot check schema.unevaluatedProperties"),
        ({"items": {"unevaluatedItems": False}}, "cannot check schema.items.unevaluatedItems"),
        ({"$dynamicRef": "#meta"}, "cannot check schema.$dynamicRef"),
        ({"$defs": {"a": {"$id": "a.json"}}}, "cannot check schema.$defs.a.$id"),
        ({"$ref": "https://example.com/a.json"}, "must point into this schema"),
        ({"$ref": "#/$defs/absent"}, "must point into this schema"),
        ({"$ref": "#anchor"}, "must point into this schema"),
        ({"anyOf": [{"$ref": "#"}]}, "circle"),
        ({"$ref": "#/x-hidden", "x-hidden": {"maxlength": 3}}, "unknown keyword 'maxlength'"),
        ({"properties": {"a": {"requird": ["b"]}}}, "did you mean 'required'"),
        ({"properties": {"a": "string"}}, "schema.properties.a must be a schema"),
        ({"properties": {"a": {"required": True}}}, "must be a list of property names"),
        ({"type": "bool"}, "schema.type must be object, array"),
        ({"type": ["string", None]}, '"null" in quotes'),
        ({"pattern": "("}, "must be a regular expression"),
        ({"patternProperties": {"(": True}}, "must be a regular expression"),
        ({"minimum": 0, "exclusiveMinimum": True}, "must be a number"),
        ({"maxLength": "3"}, "must be a whole number"),
        ({"multipleOf": 0}, "must be a number above 0"),
        ({"oneOf": []}, "must be a list of schemas"),
    ],
)
def test_a_schema_that_cannot_be_checked_is_refused(schema, complaint):
    [answer] = ask([(schema, [])])
    assert complaint in answer["refusal"]
