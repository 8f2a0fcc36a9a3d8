"""The script that starts the parser's child, with the `memory` package that this file is in and no other."""

import importlib.machinery
import importlib.util
import json
import sys
from pathlib import Path


def main() -> None:
    folders, limits = json.loads(sys.argv[1])
    sys.path += [folder for folder in folders if folder not in sys.path]
    # The package's folder stays off the path, since it may be the working directory.
    spec = importlib.machinery.PathFinder.find_spec("memory", [str(Path(__file__).parents[2])])
    assert spec is not None
    assert spec.loader is not None
    sys.modules["memory"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["memory"])

    from memory.formats import child

    child.serve(**limits)


if __name__ == "__main__":
    main()
