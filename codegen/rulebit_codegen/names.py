"""Users' text as identifiers, comments and string literals."""

import keyword
import re
import unicodedata
from dataclasses import dataclass
from typing import Self

from rulebit_trainer.errors import InputError
from rulebit_trainer.model import Model

_LONGEST_WORD = 40
# A file of one of these names would hide a header or module that generated code or a board relies on.
_TAKEN = {"stdint", "features", "limits", "stddef", "string", "time", "pgmspace", "arduino"}
_TAKEN |= {"array", "math", "micropython", "sys", "os", "gc", "machine", "main", "boot", "code"}
_TAKEN |= {"rulebit_image", "rulebit_image_viper", "binascii", "struct", "stdio"}


def check_name(name: str) -> None:
    if not re.fullmatch(rf"[A-Za-z][A-Za-z0-9_]{{0,{_LONGEST_WORD - 1}}}", name):
        raise InputError(
            f"The name {name!r} cannot prefix C functions. Start with a letter, and use up to "
            f"{_LONGEST_WORD} letters, digits and underscores, as in 'pump_v2'."
        )
    if keyword.iskeyword(name) or name.lower() in _TAKEN:
        raise InputError(
            f"The name {name!r} is taken in C or MicroPython. Choose another, such as '{name}_rules'."
        )


@dataclass(frozen=True)
class Constants:
    """Distinct upper-case words for a model's inputs, their categories and its classes."""

    inputs: list[str]
    categories: list[list[str]]
    classes: list[str]

    @classmethod
    def of(cls, model: Model) -> Self:
        inputs = _distinct([_word(each.name) for each in model.inputs])
        pairs = zip(inputs, model.inputs, strict=True)
        categories = iter(_distinct([f"{word}_{_word(c)}" for word, each in pairs for c in each.categories]))
        return cls(
            inputs,
            [[next(categories) for _ in each.categories] for each in model.inputs],
            # A class called "name size" must not redefine NAME_CLASS_NAME_SIZE.
            _distinct(["NAME_SIZE", *(_word(str(label)) for label in model.classes)])[1:],
        )


def _word(text: str) -> str:
    spelled = re.sub(r"^-(?=\d)", "minus ", text)
    for symbol, word in (("<=", "le"), (">=", "ge"), ("<", "lt"), (">", "gt"), ("+", "plus")):
        spelled = spelled.replace(symbol, f" {word} ")
    plain = unicodedata.normalize("NFKD", spelled.upper()).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Z0-9]+", plain.upper()))[:_LONGEST_WORD].rstrip("_") or "X"


def _distinct(words: list[str]) -> list[str]:
    """A repeated word gets the first number that no other word has."""
    taken, numbers, result = set(words), dict[str, int](), []
    for word in words:
        unique = word
        if word in numbers:
            while unique in taken:
                numbers[word] += 1
                unique = f"{word}_{numbers[word]}"
            taken.add(unique)
        numbers.setdefault(word, 1)
        result.append(unique)
    return result


def c_comment(text: str) -> str:
    """Printable text that neither ends nor nests a comment, and holds no trigraph."""
    return re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", r"\\\g<0>", text)


def c_string(text: object) -> str:
    plain = set(range(0x20, 0x7F)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in str(text).encode()) + '"'
