"""A linked program, as read from its ELF file."""

from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection


@dataclass(frozen=True)
class Linked:
    contents: dict[int, bytes]  # by address
    symbols: dict[str, int]  # the global ones; a Thumb function's address is odd
    flash: int  # code, constants and the first values of variables
    ram: int  # static variables


def read_elf(path: Path) -> Linked:
    with path.open("rb") as stream:
        elf = ELFFile(stream)
        sections = list(elf.iter_sections())
        placed = [each for each in sections if each["sh_flags"] & SH_FLAGS.SHF_ALLOC and each["sh_size"]]
        stored = [each for each in placed if each["sh_type"] != "SHT_NOBITS"]
        return Linked(
            contents={each["sh_addr"]: each.data() for each in stored},
            symbols={
                symbol.name: symbol["st_value"]
                for table in sections
                if isinstance(table, SymbolTableSection)
                for symbol in table.iter_symbols()
                if symbol["st_info"]["bind"] != "STB_LOCAL" and symbol["st_shndx"] != "SHN_UNDEF"
            },
            flash=sum(each["sh_size"] for each in stored),
            ram=sum(each["sh_size"] for each in placed if each["sh_flags"] & SH_FLAGS.SHF_WRITE),
        )
