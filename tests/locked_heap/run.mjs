// Usage: node run.mjs MICROPYTHON.mjs SCRIPT.py. The script sees a copy of the current folder's files.
import { readFileSync, readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [interpreter, script] = process.argv.slice(2);
const { loadMicroPython } = await import(pathToFileURL(interpreter));
const micropython = await loadMicroPython();
for (const name of readdirSync(".")) micropython.FS.writeFile(name, readFileSync(name));
try {
  micropython.runPython(readFileSync(script, "utf8"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
