"""An emulated core that calls one function of a program over many rows."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import unicorn
from numpy.typing import NDArray
from unicorn import arm_const, riscv_const

from rulebit_trainer.errors import DeviceError

from . import hooks
from .elf import Linked
from .stopping import stoppable
from .toolchain import FLASH_START, RAM_START, Toolchain
from .tools import HARNESS


class State(NamedTuple):
    """Memory that starts as zeros, and whose address every call gets."""

    size: int


Argument = NDArray[Any] | int | State
"""An array passes the address of its next row to each call. An integer is passed as it is."""

_PAGE = 0x1000
_CALLER_START = FLASH_START - 0x10000
_STOP = _CALLER_START + _PAGE - 4
_STACK_START, _STACK_SIZE = 0x3000_0000, 0x10_0000
_ROWS_START = 0x4000_0000
_MOST_ARGUMENTS = 4
_JUNK = b"\xa5"  # fills the stack, so that code cannot rely on finding zeros there


class _Registers(NamedTuple):
    argument: int
    link: int
    stack: int
    counter: int


_REGISTERS = {
    "thumb": _Registers(
        arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_LR, arm_const.UC_ARM_REG_SP, arm_const.UC_ARM_REG_PC
    ),
    "riscv": _Registers(
        riscv_const.UC_RISCV_REG_A0,
        riscv_const.UC_RISCV_REG_RA,
        riscv_const.UC_RISCV_REG_SP,
        riscv_const.UC_RISCV_REG_PC,
    ),
}
# UC_MODE_MCLASS would override the model with a larger core, on which no instruction faults.
_PROCESSORS = {
    "cortex-m0plus": (unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, arm_const.UC_CPU_ARM_CORTEX_M0),
    "cortex-m4": (unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, arm_const.UC_CPU_ARM_CORTEX_M4),
    "rv32imc": (unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32, riscv_const.UC_CPU_RISCV32_SIFIVE_E31),
}


class Machine:
    """Runs functions of `linked` that take up to four pointers or integers.

    Each method makes one call for each row of its arrays, on a chip fresh from reset, and copies what the
    calls wrote back into the arrays that are writeable.
    """

    def __init__(self, toolchain: Toolchain, linked: Linked) -> None:
        self._core = toolchain.core
        self._linked = linked
        self._caller = _caller(toolchain)
        self._registers = _REGISTERS[self._core.instruction_set]
        self._flash_size = _whole_pages(linked.flash)

    def call(self, function: str, *arguments: Argument) -> NDArray[np.int32]:
        """What each call returns."""
        return self._run(self._reset(), function, arguments)

    def count(self, function: str, *arguments: Argument) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """What each call returns, and its instructions, from the function's first to its return."""
        engine = self._reset()
        with hooks.counting(engine, self._instruction_lengths(engine), _rows(arguments)) as counts:
            return self._run(engine, function, arguments), counts

    def peak_stack(self, function: str, *arguments: Argument) -> int:
        """The most bytes by which any call lowers the stack pointer. Much slower than `count`."""
        engine = self._reset()
        flash = range(FLASH_START, FLASH_START + self._flash_size)
        with hooks.watching_stack(engine, self._registers.stack, flash) as bounds:
            self._run(engine, function, arguments)
        return max(0, int(bounds[1] - bounds[0]))

    def _reset(self) -> unicorn.Uc:
        architecture, mode, processor = _PROCESSORS[self._core.name]
        engine = unicorn.Uc(architecture, mode)
        engine.ctl_set_cpu_model(processor)
        code, data = (unicorn.UC_PROT_READ | each for each in (unicorn.UC_PROT_EXEC, unicorn.UC_PROT_WRITE))
        engine.mem_map(_CALLER_START, _PAGE, code)
        engine.mem_map(FLASH_START, self._flash_size, code)
        engine.mem_map(RAM_START, _whole_pages(self._linked.ram), data)
        engine.mem_map(_STACK_START, _STACK_SIZE, data)
        engine.mem_write(_STACK_START, _JUNK * _STACK_SIZE)
        for address, content in (self._caller.contents | self._linked.contents).items():
            engine.mem_write(address, content)
        return engine

    def _instruction_lengths(self, engine: unicorn.Uc) -> NDArray[np.int64]:
        halfwords = np.frombuffer(engine.mem_read(FLASH_START, self._flash_size), "<u2")
        is_wide = halfwords >= 0xE800 if self._core.instruction_set == "thumb" else halfwords & 3 == 3
        return is_wide.astype(np.int64) + 1

    def _run(self, engine: unicorn.Uc, function: str, arguments: Sequence[Argument]) -> NDArray[np.int32]:
        results = np.zeros(_rows(arguments), np.int32)
        memory = _RowMemory(engine)
        job = [self._linked.symbols[function], len(results), memory.place(results)]
        for each in [*arguments, *[0] * (_MOST_ARGUMENTS - len(arguments))]:
            value = memory.place(np.zeros(each.size, np.uint8)) if isinstance(each, State) else each
            job += [value % 2**32, 0] if isinstance(value, int) else [memory.place(value), value[:1].nbytes]
        engine.reg_write(self._registers.argument, memory.place(np.array(job, np.uint32)))
        self._execute(engine, function)
        memory.copy_back()
        return results

    def _execute(self, engine: unicorn.Uc, function: str) -> None:
        entry = self._caller.symbols["repeat"]
        engine.reg_write(self._registers.link, _STOP | (entry & 1))
        engine.reg_write(self._registers.stack, _STACK_START + _STACK_SIZE)
        try:  # unicorn's own timeout polls, and takes a core
            stoppable(
                f"{function} on {self._core.name}", lambda: engine.emu_start(entry, _STOP), engine.emu_stop
            )
        except unicorn.UcError as error:
            raise DeviceError(f"{function} crashed on {self._core.name}: {error}.") from None
        if engine.reg_read(self._registers.counter) != _STOP:  # as after an instruction that sleeps
            raise DeviceError(f"{function} halted on {self._core.name}.")


class _RowMemory:
    """Arrays in the chip's address space, with an unmapped page after each."""

    def __init__(self, engine: unicorn.Uc) -> None:
        self._engine = engine
        self._placed: dict[int, NDArray[Any]] = {}
        self._free = _ROWS_START

    def place(self, array: NDArray[Any]) -> int:
        address, size = self._free, _whole_pages(array.nbytes)
        self._engine.mem_map(address, size, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        self._engine.mem_write(address, array.tobytes())
        self._placed[address] = array
        self._free += size + _PAGE
        return address

    def copy_back(self) -> None:
        for address, array in self._placed.items():
            if array.flags.writeable:
                content = self._engine.mem_read(address, array.nbytes)
                array[...] = np.frombuffer(content, array.dtype).reshape(array.shape)


@cache
def _caller(toolchain: Toolchain) -> Linked:
    return toolchain.build([HARNESS / "repeat.c"], ["repeat"], start=_CALLER_START)


def _rows(arguments: Sequence[Argument]) -> int:
    lengths = {len(each) for each in arguments if isinstance(each, np.ndarray)}
    if len(lengths) != 1 or len(arguments) > _MOST_ARGUMENTS:
        raise ValueError(f"Give up to {_MOST_ARGUMENTS} arguments, with arrays of one length among them.")
    return lengths.pop()


def _whole_pages(size: int) -> int:
    return (size // _PAGE + 1) * _PAGE
