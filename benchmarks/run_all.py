"""Run every benchmark, one at a time, and print its tables: python benchmarks/run_all.py [PART OF A NAME]"""

import subprocess
import sys
from pathlib import Path

failed = []
for path in sorted(Path(__file__).parent.glob(f"*{''.join(sys.argv[1:2])}*.py")):
    if path.stem not in ("harness", "run_all"):
        print(f"\n## {path.stem}", flush=True)
        if subprocess.run([sys.executable, path]).returncode:
            failed.append(path.name)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
