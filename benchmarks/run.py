"""Runs every speed benchmark. Each prints Markdown tables; keep the machine quiet meanwhile."""

import subprocess
import sys
from pathlib import Path

for name in ("stills", "commands", "video", "batch", "gaze_table"):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
