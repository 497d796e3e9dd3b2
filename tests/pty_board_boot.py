"""Runs in MicroPython: mounts the disk image IMAGE as the whole file system, as a board's firmware does."""
# ruff: noqa: F821, PTH123, SIM115

import os
import sys


class Flash:
    """The power fails once `writes_left` reaches 0."""

    def __init__(self):
        self.file, self.writes_left = open(IMAGE, "r+b"), -1

    def readblocks(self, block, buffer, offset=0):
        self.file.seek(block * 512 + offset)
        self.file.readinto(buffer)

    def writeblocks(self, block, buffer, offset=0):
        if self.writes_left == 0:
            raise SystemExit
        self.writes_left -= 1
        self.file.seek(block * 512 + offset)
        self.file.write(buffer)

    def ioctl(self, request, argument):
        return {4: self.file.seek(0, 2) // 512, 5: 512}.get(request, 0)


def tree(folder):
    """Every file's bytes, and None for every folder."""
    found = {}
    for entry in os.ilistdir(folder or "/"):
        path = folder + "/" + entry[0]
        if entry[1] == 0x4000:
            found[path[1:]] = None
            found.update(tree(path))
        else:
            with open(path, "rb") as file:
                found[path[1:]] = file.read()
    return found


flash, file_system = Flash(), getattr(os, FILE_SYSTEM)
os.umount("/")
try:
    os.mount(file_system(flash), "/")
except OSError:
    file_system.mkfs(flash)
    os.mount(file_system(flash), "/")
os.chdir("/")
sys.path[:] = ["", ".frozen", "/lib"]
