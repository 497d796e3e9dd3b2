"""The program that `files.write_files` runs: it replaces all the files that it is sent, or none.

It needs only the standard library, so that it starts at once.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path


class _Swap(ExitStack):
    """Each step leaves the call that undoes it. Those run, last first, unless the swap is completed."""

    at = Path()  # the file that a failure concerns

    def run(self, contents: dict[Path, bytes]) -> None:
        new = {path: self._stage(path, data) for path, data in contents.items()}
        # All old files leave before a new one comes, so the two are never seen side by side.
        # A lone file needs no such care: one rename replaces it.
        old = [self._set_aside(path) for path in contents if len(contents) > 1 and path.is_file()]
        for self.at, staged in new.items():
            self._move(staged, self.at)
        self.pop_all()
        for path in old:
            _try(path.unlink)

    def _stage(self, path: Path, data: bytes) -> Path:
        self.at, staged = path, _beside(path, "new")
        for folder in reversed([each for each in path.parents if not each.exists()]):
            folder.mkdir(exist_ok=True)
            self.callback(_try, folder.rmdir)
        with staged.open("xb") as file:
            self.callback(_try, staged.unlink)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        return staged

    def _set_aside(self, path: Path) -> Path:
        self.at, aside = path, _beside(path, "old")
        self._move(path, aside)
        return aside

    def _move(self, source: Path, target: Path) -> None:
        source.replace(target)
        self.callback(_try, lambda: target.replace(source))


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.{ending}")


def _try(step: Callable[[], object]) -> None:
    with suppress(OSError):
        step()


def main() -> None:
    for request_to_stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request_to_stop, signal.SIG_IGN)
    contents = pickle.load(sys.stdin.buffer)  # raises, with nothing touched, if the sender died midway
    swap = _Swap()
    try:
        with swap:
            swap.run(contents)
    except OSError as error:
        sys.stderr.buffer.write(os.fsencode(f"{swap.at}: {error.strerror}"))
        sys.exit(1)


if __name__ == "__main__":
    main()
