"""What was fixed when the extension was built: the worker's command, and the functions with their help."""

import json
from pathlib import Path

SETTINGS = json.loads(Path(__file__).parents[2].joinpath("settings.json").read_bytes())
FUNCTIONS = SETTINGS["functions"]
SERVICES = SETTINGS["services"]
MAIN = SERVICES[0]
