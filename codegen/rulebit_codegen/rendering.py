"""The jinja2 environment that every template is rendered in."""

import zlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rulebit_trainer import model, wording

from . import names, trie


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        quoted=wording.quoted, comment=names.c_comment, c_string=names.c_string, repr=repr
    )
    environment.filters["utf8_length"] = lambda text: len(text.encode())
    environment.globals.update(
        MISSING=model.MISSING,
        BEST_UNIT=model.BEST_UNIT,
        rule_text=wording.rule_text,
        zip=zip,
        numbering=trie.numbering,
    )
    return environment


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(f"{template}.j2").render(context)


def render_with_viper(module: str, viper: str, context: Mapping[str, Any]) -> tuple[str, str]:
    """The viper file has no tables, so a CRC of its text is all that the module needs to trust it."""
    text = render(viper, {**context, "viper": True, "viper_check": 0})
    check = zlib.crc32(text.encode()) >> 2
    before, _, after = text.rpartition("0x00000000")  # the check, as rendered above
    return render(module, {**context, "viper": False, "viper_check": check}), f"{before}{check:#010x}{after}"
