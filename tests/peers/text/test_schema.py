"""Constrained replies against the jsonschema package, with text from the tokenizers package."""

import json
import math
import random
import subprocess

import families
import pytest
from jsonschema import Draft202012Validator
from programs import BUILD
from tokenizers import Tokenizer

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def record(optional=(), **properties):
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required}


def array(items, **more):
    return {"type": "array", "items": items, **more}


PERSON = record(
    ["nickname", "note"],
    name={"type": "string", "title": "Name", "minLength": 1, "maxLength": 8},
    nickname={"anyOf": [STRING, NULL], "default": None},
    age={"type": "integer", "minimum": 18, "exclusiveMaximum": 130},
    note={"type": ["string", "null"], "format": "date"},
) | {"additionalProperties": False}
PETS = array(
    {
        "oneOf": [{"$ref": "#/$defs/Cat"}, {"allOf": [{"$ref": "#/$defs/a~1dog"}]}],
        "discriminator": {"propertyName": "kind"},
    },
    minItems=1,
    maxItems=3,
) | {
    "$defs": {
        "Cat": record(name=STRING, kind={"const": "cat", "enum": ["cat"]}, lives=INTEGER),
        "a/dog": record(name=STRING, kind={"enum": ["dog", "puppy"]}, barks={"type": "boolean"}),
    }
}
TREE = record(["children"], value={"type": "number"}, children=array({"$ref": "#"}))
CAT = {"name": "Tom", "kind": "cat", "lives": 9}
DOG = {"name": "Rex", "kind": "puppy", "barks": True}

# A schema, values that it accepts, and values that it does not.
CASES = {
    "record": (
        PERSON,
        [{"name": "Zoë 🙂", "age": 18}, {"name": "\n", "nickname": None, "age": 129, "note": "x"}],
        [
            *({"name": "A"}, {"name": "", "age": 20}, {"name": "123456789", "age": 20}),
            *({"name": "A", "age": age} for age in (17, 130, 20.5, "20")),
            {"name": "A", "age": 20, "other": 1},
        ],
    ),
    "union": (
        PETS,
        [[CAT], [DOG, CAT, DOG]],
        [[], [CAT] * 4, [CAT | {"kind": "dog"}], [DOG | {"kind": "pup"}]],
    ),
    "tree": (
        TREE,
        [{"value": -1.5e-7, "children": [{"value": 6.02e23}, {"value": 0, "children": []}]}],
        [{"value": 1, "children": [{}]}],
    ),
    "anything": ({}, [None, -0.25, 'a"\\\x1f', [[], {}], {"": {"a": [True]}, "é": 1}], []),
    "map": (
        {"type": "object", "propertyNames": STRING, "additionalProperties": {"enum": [0, 1]}},
        [{}, {"a": 0, "ab": 1, "b": 1}],
        [{"a": 2}, []],
    ),
    "tuple": (
        array(False, prefixItems=[STRING, {"type": "boolean"}, NULL], minItems=2),
        [["a", True], ["", False, None]],
        [["a"], [True, "a"], ["a", True, None, None]],
    ),
    "enum": (
        array({"enum": [1, 12, 0.1, "a", "ab", 'é"中\x1f', None, False]}, minItems=2),
        [[1, 12, 0.1, 1], ["ab", "a", None, False]],
        [[1, 2], [1, 123], [1, 0], ["a", "b"], [1, True]],
    ),
    "constant": ({"const": {"a": [0.1, None], "b": "\t"}}, [], [{"a": [0.1, None]}]),
    "characters": (
        array({"type": "string", "minLength": 2, "maxLength": 3}),
        [["𠮷🙂", "中文é", '\\"/']],
        [["🙂"], ["中文中文"]],
    ),
    "overlap": (
        array({"anyOf": [INTEGER, {"type": "number"}, {"enum": ["abc"]}, {"maxLength": 1}]}),
        [[1] * 20 + [1.5, "abc", "a"]],
        [["ab"]],
    ),
    "probability": (
        array({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}, minItems=3),
        [[0.5, 0.001, 0.9999999999999999]],
        [[0.5, 0.5, last] for last in (0, 0.0, 1, 1.0, -0.5)],
    ),
}


class Driver:
    def __init__(self, path, process):
        self.tokenizer, self.process = Tokenizer.from_file(str(path)), process

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, words
        return line.strip()

    def use(self, schema):
        assert self.ask("schema", json.dumps(schema)) == "ok"
        return Draft202012Validator(schema)

    def sample(self, seed, budget):
        ids = list(map(int, self.ask("sample", seed, budget).split()))
        return self.tokenizer.decode(ids, skip_special_tokens=False), len(ids)

    def accepts(self, text):
        ids = self.tokenizer.encode(text, add_special_tokens=False).ids
        return self.ask("check", *ids) == "whole"


def start(family, tmp_path_factory):
    path = families.write(family, tmp_path_factory.mktemp("tokenizer"))
    command, pipe = [BUILD / "tests/peers/schema-driver", path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield Driver(path, process)


@pytest.fixture(scope="module", params=["smollm2", "llama2"])
def driver(request, tmp_path_factory):
    yield from start(request.param, tmp_path_factory)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    yield from start("gemma", tmp_path_factory)


def load(text):
    """Refuses what Python reads, but C or JavaScript would not get right."""

    def members(pairs):
        assert len(dict(pairs)) == len(pairs), text
        return dict(pairs)

    def integer(digits):
        assert abs(int(digits)) < 2**53, text
        return int(digits)

    value = json.loads(text, object_pairs_hook=members, parse_int=integer)
    # A lone surrogate cannot be encoded.
    written = json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    assert b"\\u0000" not in written.replace(b"\\\\", b""), text
    return value


@pytest.mark.parametrize("name", CASES)
def test_random_replies_are_valid_and_in_time(driver, name):
    validator = driver.use(CASES[name][0])
    for seed in range(40):
        budget = 40 + 2 * seed
        text, n_tokens = driver.sample(seed, budget)
        validator.validate(load(text))
        assert n_tokens <= budget


def test_too_small_a_budget_gives_a_short_reply(driver):
    validator = driver.use(PERSON)
    for seed in range(20):
        text, n_tokens = driver.sample(seed, 3)
        validator.validate(load(text))
        assert n_tokens <= len('{"name":"a","age":18}')


@pytest.mark.parametrize("name", CASES)
def test_values_as_python_writes_them(driver, name):
    schema, valid, invalid = CASES[name]
    validator = driver.use(schema)
    styles = [{}, {"separators": (",", ":")}, {"indent": 4, "ensure_ascii": False}]
    for value in valid + invalid:
        assert validator.is_valid(value) == any(value is other for other in valid)
        for style in styles:
            text = json.dumps(value, **style)
            assert driver.accepts(text) == validator.is_valid(value), text


def test_an_edit_that_is_accepted_is_valid(small):
    rng = random.Random(1)
    for schema, valid, _ in CASES.values():
        validator = small.use(schema)
        for text in map(json.dumps, valid * 60):
            at = rng.randrange(len(text))
            insert = rng.choice(["", *'{}[]",:\\0-.e \nu'])
            edited = text[:at] + insert + text[at + rng.randint(0, 1) :]
            if small.accepts(edited):
                validator.validate(load(edited))


def test_random_bounds(small):
    rng = random.Random(2)
    for seed in range(200):
        scale = 10 ** rng.randint(-2, 12)
        low = round(rng.uniform(-2, 2), rng.randint(0, 4)) * scale
        is_integer = seed % 2 == 0
        high = low + rng.choice([0.001, 0.5, 3]) * scale + 2 * is_integer
        bounds = [
            (rng.choice(["minimum", "exclusiveMinimum"]), low),
            (rng.choice(["maximum", "exclusiveMaximum"]), high),
        ]
        schema = dict(rng.sample(bounds, rng.choice([1, 2, 2])))
        validator = small.use(schema | {"type": "integer" if is_integer else "number"})
        for budget in (1, 4, 24, 40):
            validator.validate(load(small.sample(seed, budget)[0]))

        for bound in (low, high):
            near = [math.floor(bound) + step for step in (-1, 0, 1)]
            if not is_integer and abs(bound) >= 0.1:
                near += [bound, math.nextafter(bound, math.inf), math.nextafter(bound, -math.inf)]
            for number in near:
                assert small.accepts(repr(number)) == validator.is_valid(number), (schema, number)


def make_schema(rng, depth):
    def parts():
        return [make_schema(rng, depth - 1) for _ in range(rng.randint(1, 3))]

    kind = rng.randrange(9 if depth > 0 else 4)
    if kind == 0:
        return {"type": rng.sample(["null", "boolean", "integer", "number", "string"], 2)}
    if kind == 1:
        return {"enum": rng.sample([0, 1, 1.0, 1.5, "", "a", None, True, [], {}], 2)}
    if kind == 2:
        return rng.choice([True, False, {"minLength": 2}, {"maximum": -3}, {"required": ["a"]}])
    if kind == 3:
        return {"const": rng.choice("ab")}
    if kind == 4:
        return array(parts()[0], prefixItems=parts(), minItems=rng.randint(0, 4))
    if kind == 5:
        return {"type": "object", "additionalProperties": parts()[0]}
    if kind == 6:
        return record(
            rng.sample("abc", 1), **dict(zip(rng.sample("abc", 3), parts(), strict=False))
        )
    return {rng.choice(["anyOf", "oneOf"]): parts()}


def test_random_schemas(small):
    rng = random.Random(3)
    n_used = 0
    for seed in range(500):
        schema = make_schema(rng, 3)
        answer = small.ask("schema", json.dumps(schema))
        if answer != "ok":
            assert "may overlap" in answer or "no reply can satisfy" in answer
            continue
        n_used += 1
        for budget in (1, 20, 60):
            Draft202012Validator(schema).validate(load(small.sample(seed, budget)[0]))
    assert n_used > 300
