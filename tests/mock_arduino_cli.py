"""Stands in for arduino-cli: takes its documented options, and has Debian's tools do the work."""

import argparse
import shutil
from pathlib import Path

from rulebit_device.arduino_tools import BuilderAndAvrdude

parser = argparse.ArgumentParser(allow_abbrev=False)
commands = parser.add_subparsers(dest="command", required=True)
compiling, uploading = (commands.add_parser(each, allow_abbrev=False) for each in ("compile", "upload"))
for each in (compiling, uploading):
    each.add_argument("sketch", type=Path)
    each.add_argument("--fqbn", required=True)
compiling.add_argument("--build-path", dest="build", type=Path, required=True)
compiling.add_argument("--show-properties", action="store_true")
uploading.add_argument("--input-dir", dest="build", type=Path, required=True)
uploading.add_argument("--port", required=True)
uploading.add_argument("--verify", action="store_true")
asked = parser.parse_args()

tools = BuilderAndAvrdude(shutil.which("arduino-builder"), shutil.which("avrdude"), asked.fqbn)
sketch = asked.sketch / f"{asked.sketch.name}.ino"
properties = tools.properties(sketch, asked.build)
if asked.command == "upload":
    tools.upload(sketch, asked.build, asked.port, properties)
elif asked.show_properties:
    print(*(f"{key}={value}" for key, value in properties.items()), sep="\n")
else:
    print(tools.compile(sketch, asked.build))
