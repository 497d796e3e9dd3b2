"""Seeded damage to model files and rule texts: to their bytes, their tokens and their structure."""

import json
import re

NAMES = [
    *("", " ", "\0", "\n", "\r", "\x1b[2J", "\x85", "\u2028", "\u202e", "\ufeff", "\ud800", "\U0001f600"),
    *("é", "e\u0301", "İ", "ß", "٣", "²", "温度", "*/", "/*", "??/", "\\", "\\N{", '"', "'''", '"""', "#"),
    *("%s", "{{ 1 }}", "</script>", "=1+1", "if", "missing", "weight", "None", "True", "nan", "1", "-0"),
    *("coding: latin-1", "name size", "温" * 1000, "x" * 5000, "x " * 3000, '\\"' * 9000, "1" * 9000 + "x"),
]
EDGES = [0, 1, 2, 16, 17, 126, 127, 128, 255, 256, 8192, 32767, 32768, 65535, 65536, 2**25, 2**29 - 1]
EDGES += [2**31, 2**53 + 1, 2**63 - 1, 2**63, 2**64, 10**400, 0.5, 5e-324, 1e-59, 1e8, 1e59, 1e308]
NUMBERS = [*EDGES, *(-each for each in EDGES), float("nan"), float("inf")]
CHOICES = [
    [">=", "<", "==", "!=", "missing"],
    ["integer", "float", "category"],
    ["sum", "best", "mean"],
    ["masks", "lists", "branches"],
    ["cortex-m0plus", "cortex-m4", "rv32imc", "atmega328p", "micropython", "host"],
    ["mean", "min", "max", "range", "deviation", "difference", "crossings", "slope"],
]
SIGNS = ["<", "<=", ">", ">=", "=", "!=", "<>", "≤", "is", "is not"]
WORDS = [*SIGNS, *"+-,:[]{}", "if", "and", "or", "then", "not", "missing", "weight", "null", "1e999", "1_0"]
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\w.+-]+|[<>=]+|\s+|.')


def mutant_of_model(rng, text):
    return _encoded(rng, rng.choice([_tree, _tree, _tokens, _lines, _letters])(rng, text))


def mutant_of_rules(rng, text):
    if rng.random() < 0.9:  # or most changes would fall in comments
        text = re.sub(r" *#.*", "", text).strip()
    for _ in range(rng.choice([1, 1, 2, 3])):
        text = rng.choice([_tokens, _tokens, _tokens, _lines, _letters])(rng, text)
    return _encoded(rng, text)


def _encoded(rng, text):
    content = text.encode(rng.choice(["utf-8"] * 30 + ["utf-8-sig", "utf-16"]), "surrogatepass")
    if rng.random() < 0.1:
        return bytes(_changed(rng, list(content), lambda _: rng.randrange(256)))
    return content


def _changed(rng, parts, another):
    """The list with parts replaced, added, dropped, swapped or repeated, or cut short."""
    if not parts:
        return [another(None)]
    at, other = rng.randrange(len(parts)), rng.randrange(len(parts))
    run = parts[at : at + rng.choice([1, 1, 2, 8])]
    match rng.randrange(9):
        case 0:
            parts.insert(at, another(parts[at]))
        case 1:
            del parts[at : at + len(run)]
        case 2:
            parts[at], parts[other] = parts[other], parts[at]
        case 3:
            times = rng.choice([1] * 40 + [2, 9, 33, 300, 20_000])
            parts[at:at] = run * min(times, 1 + 100_000 // len(repr(run)))
        case 4:
            del parts[at:]
        case _:
            parts[at] = another(parts[at])
    return parts


def _letters(rng, text):
    return "".join(_changed(rng, list(text), lambda _: rng.choice([*NAMES, *"0123456789"])))


def _lines(rng, text):
    return "\n".join(_changed(rng, text.split("\n"), lambda line: _tokens(rng, line or "")))


def _tokens(rng, text):
    tokens = _TOKEN.findall(text)

    def another(old):
        if old in SIGNS:
            return rng.choice(SIGNS)
        if old and old[-1].isdigit() and rng.random() < 0.7:
            return str(rng.choice(NUMBERS))
        nesting = rng.choice(["[", '{"a":', "("]) * rng.choice([300, 900, 20_000])
        odd = [str(rng.choice(NUMBERS)), json.dumps(rng.choice(NAMES)), rng.choice(WORDS), nesting]
        return rng.choice([*odd, rng.choice(tokens or WORDS)])

    return "".join(_changed(rng, tokens, another))


def _tree(rng, text):
    root = json.loads(text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        holder, key = rng.choice(list(_places(root)))
        if isinstance(holder, dict) and rng.random() < 0.05:
            holder[rng.choice(NAMES)] = holder.pop(key)
        else:
            holder[key] = _another_value(rng, holder[key])
    return json.dumps(root)


def _places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 20)):
        yield node, key
        if isinstance(node[key], dict | list) and not str(node[key]).startswith("[[["):
            yield from _places(node[key])


def _another_value(rng, old):
    """Mostly of the same type, so that many mutants get past the first checks."""
    if old is None or rng.random() < 0.1:
        nested = json.loads("[" * 300 + "]" * 300)
        pair = [rng.choice(NUMBERS), rng.choice(NUMBERS)]
        return rng.choice([None, True, [], {}, nested, pair, rng.choice(NAMES), rng.choice(NUMBERS)])
    if isinstance(old, str):
        return rng.choice(next((each for each in CHOICES if old in each), NAMES))
    if isinstance(old, dict):
        return dict(_changed(rng, list(old.items()), lambda _: (rng.choice(NAMES), 0)))
    if not isinstance(old, list):
        return rng.choice([old + 1, old - 1, *rng.choices(NUMBERS, k=4)])
    if rng.random() < 0.2:  # all at once, as classes must be of one type
        return rng.sample(rng.choice([NAMES, NUMBERS, EDGES[:22]]), min(len(old), 20))
    if old and rng.random() < 0.2:
        room = min(rng.choice([1, 8, 40, 300]), 30_000 // len(str(old)))
        return old + [_varied(old[0], n + 1) for n in range(room)]
    return _changed(rng, list(old), lambda each: _another_value(rng, each))


def _varied(item, number):
    """A list may grow and stay valid if its names and codes differ."""
    if isinstance(item, dict):
        return item | {key: _varied(item[key], number) for key in item.keys() & {"name", "code", "weight"}}
    return f"{item}{number}" if isinstance(item, str) else item + number if isinstance(item, int) else item
