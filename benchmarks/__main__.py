"""Time every feature: in Python, through the command line, and on the live graph.

python -m benchmarks [depth] [features] [commands] [live] [--mediapipe PYTHON PHOTO]
"""

import argparse
import subprocess
import sys

_FEATURES = ("imus", "mocap", "behaviour", "gait_measures", "activities", "manifolds", "gestures", "gait")
_PRINT_SPEED = """
from benchmarks.{} import speed
for name, milliseconds in speed().items():
    print(f"{{name:70}} {{milliseconds:10.3f}} ms")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="all, if none is named")
    parser.add_argument("--mediapipe", nargs=2, metavar=("PYTHON", "PHOTO"), help="its interpreter, and a photo")
    options = parser.parse_args()
    parts = {
        "depth": [["-m", "benchmarks.speed", *(["--mediapipe", *options.mediapipe] if options.mediapipe else [])]],
        "features": [["-c", _PRINT_SPEED.format(name)] for name in _FEATURES],
        "commands": [["-m", "benchmarks.commands"]],
        "live": [["-m", "benchmarks.live"], ["-m", "benchmarks.live_features"]],
    }
    for name in set(options.parts) - set(parts):
        parser.error(f"There is no part called {name}. Choose from {', '.join(parts)}.")
    for name in options.parts or parts:
        print(f"\n# {name}", flush=True)
        for arguments in parts[name]:
            subprocess.run([sys.executable, *arguments], check=True)


if __name__ == "__main__":
    main()
