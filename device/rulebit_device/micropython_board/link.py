"""mpremote's serial transport, with a time limit on every reply and its failures turned into messages."""

import ast
import errno
import hashlib
import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from rulebit_trainer.errors import DeviceError, InputError

from ..ports import INSTALL_FLASH

TIMEOUT = 15.0  # seconds, for any one reply
_POLL = 0.1
_AGENT = Path(__file__).with_name("agent.py")
_FILE_FAULTS = {
    errno.ENOSPC: "The board's file system is full. It needs room for the new model beside the old one.",
    errno.EACCES: "The board's file system is full or write-protected.",  # FAT does not say which
    errno.EROFS: "The board's file system is write-protected.",
}


class LinkLost(DeviceError):
    """The board no longer answers, so nothing more can be asked of it."""


class BoardRaised(DeviceError):
    """Code on the board raised an exception, whose last line is `cause`."""

    def __init__(self, cause: str) -> None:
        self.cause = cause
        for number, message in _FILE_FAULTS.items():
            if cause == f"OSError: {number}" or cause.startswith(f"OSError: [Errno {number}]"):
                super().__init__(message)
                return
        super().__init__(f"The board raised {cause.rstrip('.')}.")


class _TimedSerial:
    """A port whose replies must end in time. mpremote would wait for ever on a board that chatters."""

    def __init__(self, serial: Any) -> None:
        self.__dict__.update(_serial=serial, _deadline=0.0)
        serial.write_timeout = TIMEOUT

    def __getattr__(self, name: str) -> Any:
        return getattr(self._serial, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._serial, name, value)

    def write(self, data: bytes) -> None:
        self._serial.write(data)
        self.restart_clock()

    def restart_clock(self) -> None:
        self.__dict__["_deadline"] = time.monotonic() + TIMEOUT

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if time.monotonic() > self._deadline:
                raise TimeoutError
            data += self._serial.read(size - len(data))
        return data


class Link:
    """Calls the functions of agent.py on the board."""

    def __init__(self, port: str) -> None:
        try:
            from mpremote.transport import TransportError, TransportExecError
            from mpremote.transport_serial import SerialTransport
        except ImportError:
            raise InputError(f"To flash a MicroPython board, {INSTALL_FLASH}.") from None
        self._raised, self._broken = TransportExecError, (TransportError, OSError)
        self._port, self._alive, self._has_answered = port, True, False
        try:
            self._transport = SerialTransport(port, timeout=_POLL)
        except (TransportError, ValueError):
            raise DeviceError(_why_closed(port)) from None
        self._transport.serial = _TimedSerial(self._transport.serial)
        self._transport.is_pty = True  # makes mpremote wait in `read`, rather than sleep 10 ms at a time

    def reset(self) -> None:
        """Stop the board's program, and give the agent a fresh interpreter. main.py does not run."""
        with self._talking():
            self._transport.enter_raw_repl(soft_reset=True)
            self._has_answered = True
            # A statement at a time, so that compiling takes little of the board's heap.
            for statement in ast.parse(_AGENT.read_bytes()).body[1:]:
                if isinstance(statement, ast.FunctionDef) and ast.get_docstring(statement):
                    del statement.body[0]
                self._transport.exec(ast.unparse(statement))

    def call(self, function: str, *arguments: object) -> Any:
        with self._talking():
            printed = self._transport.exec(f"print(repr({function}(*{arguments!r})))")
            # A timer or a thread that boot.py started may have printed too.
            return ast.literal_eval(printed.decode(errors="replace").strip().rpartition("\n")[2])

    def put(self, path: str, data: bytes) -> None:
        with self._talking():
            self._transport.exec(f"_file = open({path!r}, 'wb')")
            try:
                for start in range(0, len(data), 256):
                    self._transport.exec(f"_file.write({data[start : start + 256]!r})")
            except self._raised:
                self._transport.exec_raw("_file.close()")  # FAT cannot free an open file's space
                raise
            self._transport.exec("_file.close()")
            digest = self._transport.fs_hashfile(path, "sha256")
        if digest != hashlib.sha256(data).digest():
            raise DeviceError(f"{Path(path).name} arrived damaged: its SHA-256 differs. Try again.")

    def close(self) -> None:
        """Start the board's own program again."""
        with suppress(OSError):
            if self._alive:
                self._transport.exit_raw_repl()
                self._transport.serial.write(b"\x04")
            self._transport.close()
        self._transport.serial.close()

    @contextmanager
    def _talking(self) -> Iterator[None]:
        self._transport.serial.restart_clock()  # the last prompt is still unread, however long we compiled
        try:
            with redirect_stdout(io.StringIO()):  # mpremote prints what it did not expect
                yield
        except self._raised as error:
            raise BoardRaised(error.error_output.strip().rpartition("\n")[2]) from None
        except (*self._broken, SyntaxError, ValueError):
            self._alive = False
            raise LinkLost(self._why_lost()) from None

    def _why_lost(self) -> str:
        if self._has_answered:
            return (
                f"Lost the link to {self._port}: it closed, garbled a reply, or gave none in {TIMEOUT:g} "
                "seconds. Check the cable, and flash again."
            )
        return (
            f"No MicroPython prompt came from {self._port} within {TIMEOUT:g} seconds. Check that the board "
            "runs MicroPython and that no terminal is reading the port. For an Arduino, give --board."
        )


def _why_closed(port: str) -> str:
    if os.name == "nt":
        return f"Cannot open {port}: it does not exist, or is busy with another program."
    if not Path(port).exists():
        return f"There is no port {port}. Check the cable and the name."
    if not Path(port).is_char_device():
        return f"{port} is not a serial port."
    if not os.access(port, os.R_OK | os.W_OK):
        return f"You may not open {port}. Join the group that owns it, often dialout."
    return f"{port} is busy. Close the program that holds it, such as Thonny or a serial monitor."
