"""MicroPython's unix port as a board: a pty for its serial port, and a disk image for its flash."""

import ast
import os
import pty
import select
import subprocess
import threading
import tty
from contextlib import suppress

import needs

BOOT = needs.ROOT / "tests" / "pty_board_boot.py"
BLOCK = 512


class Board:
    """`received` counts the bytes from the host. After `cut_at` of them the link closes, or goes quiet."""

    def __init__(self, folder, file_system="VfsFat", blocks=400):
        self.image, self.file_system, self.boot = folder / "flash.img", file_system, ""
        self.image.write_bytes(b"\xff" * BLOCK * blocks)
        self.run("pass")

    def _command(self, code, *options):
        program = f"IMAGE, FILE_SYSTEM = {str(self.image)!r}, {self.file_system!r}\n{BOOT.read_text()}"
        return [needs.tool("micropython"), "-X", "heapsize=128k", *options, "-c", f"{program}\n{code}"]

    def run(self, code):
        """Power up, run `code` without a link, and return the value that it prints, if any."""
        done = subprocess.run(self._command(code), capture_output=True, text=True, timeout=30, input="")
        assert done.returncode == 0, done.stdout + done.stderr
        return ast.literal_eval(done.stdout or "None")

    def write(self, path, data):
        self.run(f"with open({path!r}, 'wb') as file: file.write({data!r})")

    def files(self):
        return self.run("print(tree(''))")

    def plug_in(self, cut_at=None, quietly=False, damage=lambda data: data):
        self.received, self._cut_at, self._quietly, self._damage = 0, cut_at, quietly, damage
        self._host, self._port = pty.openpty()
        tty.setraw(self._port)
        self.port = os.ttyname(self._port)
        self._unplugged = threading.Event()
        return self

    def __enter__(self):
        self._start()
        self._relay = threading.Thread(target=self._carry)
        self._relay.start()
        return self

    def __exit__(self, *error):
        self._unplugged.set()
        self._relay.join()
        self._stop()
        os.close(self._port)

    def _start(self):
        self._console, inner = pty.openpty()
        tty.setraw(inner)
        command = self._command(self.boot, "-i")
        self._process = subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner)
        os.close(inner)
        self._read_to(b">>> ")

    def _read_to(self, ending):
        seen = b""
        while not seen.endswith(ending):
            assert select.select([self._console], [], [], 30)[0], seen
            seen += os.read(self._console, 1)

    def _stop(self):
        self._process.kill()
        self._process.wait()
        os.close(self._console)

    def _soft_reset(self):
        """The unix port exits where a board would restart in its raw REPL."""
        self._stop()
        self._start()
        os.write(self._console, b"\x01")
        self._read_to(b"raw REPL")
        return b"soft reboot\r\nraw REPL"

    def _carry(self):
        while not self._unplugged.is_set():
            ready = select.select([self._host, self._console], [], [], 0.02)[0]
            if self._console in ready:
                output = b""
                with suppress(OSError):
                    output = os.read(self._console, 4096)
                os.write(self._host, output or self._soft_reset())
            elif ready and not self._pass_to_board(os.read(self._host, 4096)):
                break
        if self._quietly:
            self._unplugged.wait()
        os.close(self._host)

    def _pass_to_board(self, data):
        room = len(data) if self._cut_at is None else self._cut_at - self.received
        self.received += len(data)
        os.write(self._console, self._damage(data[:room]))
        return room >= len(data)
