"""``python boot.py server|worker SETTINGS``: load this package by its path, and start.

Only the package is loaded. The folder around it may be another environment's site-packages.
"""

import os
import sys

PACKAGE = "sphinxcontrib_relayviz"


def main() -> None:
    if tuple(sys.version_info) < (3, 10):
        sys.exit("it is Python " + sys.version.split()[0] + ", and blocks need 3.10 or later")
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [each for each in sys.path if os.path.realpath(each) != os.path.realpath(here)]

    import importlib.util
    import json

    origin = os.path.join(os.path.dirname(os.path.dirname(here)), "__init__.py")
    spec = importlib.util.spec_from_file_location(PACKAGE, origin)
    assert spec and spec.loader
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[PACKAGE])

    module = {"server": "server", "worker": "execute"}[sys.argv[1]]
    importlib.import_module(PACKAGE + ".runner.worker." + module).main(**json.loads(sys.argv[2]))


if __name__ == "__main__":
    main()
