"""The disk space that `pip install` takes in a new virtual environment."""

import subprocess
import sys
import tempfile
from pathlib import Path

_ROOT = Path(__file__).parents[1]


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="teamlore-size-") as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [Path(folder, "bin", "pip"), "install", "--quiet", "--constraint", _ROOT / "constraints.txt", _ROOT]
        subprocess.run([str(word) for word in install], check=True)
        files = [path.lstat() for path in Path(folder).rglob("*")]
    used = sum(one.st_blocks * 512 for one in files)
    print(f"Installed: {sum(one.st_size for one in files) / 10**6:.0f} MB of files, {used / 10**6:.0f} MB on disk")


if __name__ == "__main__":
    main()
