"""Any C function on an emulated core: its instructions, stack and size are exact."""

import numpy as np
import pytest

from linked_sizes import need_compilers
from rulebit_device.machine import Machine
from rulebit_device.toolchain import CORES, find_toolchain
from rulebit_trainer.errors import DeviceError


def build(tmp_path, target, source, entries=("f",), suffix=".c", **options):
    path = tmp_path / f"source{suffix}"
    path.write_text(source)
    toolchain = find_toolchain(target)
    image = toolchain.build([path], entries, **options)
    return image, Machine(toolchain, image)


# Each reserves 64 bytes that it never writes, and loops as often as its row says.
THUMB_LOOP = """.syntax unified; .thumb; .global f; .type f, %function
f:  sub sp, #64; ldr r1, [r0]
1:  dmb; subs r1, #1; bne 1b
    add sp, #64; movs r0, #9; bx lr
"""
RISCV_LOOP = """.global f
f:  addi sp, sp, -64; lw a1, 0(a0)
1:  xori a2, a1, 1000; addi a1, a1, -1; bnez a1, 1b
    addi sp, sp, 64; li a0, 9; ret
"""


@pytest.mark.parametrize("target", CORES)
def test_instructions_and_stack_are_exact(target, tmp_path):
    _, machine = build(tmp_path, target, RISCV_LOOP if target == "rv32imc" else THUMB_LOOP, suffix=".S")
    loops = np.array([1, 1000, 2], np.int32)
    returned, counts = machine.count("f", loops)
    assert returned.tolist() == [9, 9, 9]
    assert counts.tolist() == (5 + 3 * loops).tolist()
    assert machine.peak_stack("f", loops) == 64


@pytest.mark.parametrize("target", CORES)
def test_sizes_count_only_what_the_entries_link(target, tmp_path):
    source = """const char used[1000] = {1, 2}, unused[5000] = {3}; int start[10] = {4}, zeros[25];
        int f(const int *i) { return used[*i]; }
        int g(const int *i) { return unused[*i] + start[*i] + zeros[*i]++; }"""
    alone, _ = build(tmp_path, target, source)
    both, machine = build(tmp_path, target, source, ["f", "g"])
    assert 1000 < alone.flash < 1040 and alone.ram == 0
    assert 6040 < both.flash < 6160 and both.ram == 140
    assert machine.call("g", np.zeros(2, np.int32)).tolist() == [7, 8]


def test_a_runtime_call_is_a_link_error_unless_its_library_is_asked_for(tmp_path, monkeypatch):
    source = "int f(const float *x, int n) { return (int)(*x * 2.5f) / n; }"
    with pytest.raises(DeviceError, match="__aeabi_"):
        build(tmp_path, "cortex-m0plus", source)
    need_compilers("cortex-m0plus")
    monkeypatch.setenv("RULEBIT_COMPILER", "gcc")
    _, machine = build(tmp_path, "cortex-m0plus", source, libraries=["gcc"])
    assert machine.call("f", np.array([12, 24], np.float32), -3).tolist() == [-10, -20]


def test_the_cortex_m0plus_faults_on_an_unaligned_load(tmp_path):
    _, machine = build(tmp_path, "cortex-m0plus", "int f(const int *x) { return *x; }")
    with pytest.raises(DeviceError, match="f crashed on cortex-m0plus"):
        machine.call("f", np.zeros((2, 5), np.uint8))
