"""Runs a command that prints a JSON object, and adds its peak memory to that."""

import json
import resource
import subprocess
import sys

result = json.loads(subprocess.run(sys.argv[1:], check=True, capture_output=True).stdout)
unit = 1 if sys.platform == "darwin" else 1024
result["peak_bytes"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
print(json.dumps(result))
