// Usage: node lite.mjs FOLDER. Runs FOLDER/run.py under the Pyodide that is installed in FOLDER.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const folder = process.argv[2];
const { loadPyodide } = createRequire(join(folder, "package.json"))("pyodide");
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/trial", folder);
await pyodide.runPythonAsync(readFileSync(join(folder, "run.py"), "utf8"));
