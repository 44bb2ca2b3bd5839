"""Everything that an operator can do to a ticket or to the desk.

A verb is one decorated function in any file of this folder. That gives it its key, its id in `[screen.keys]`, and its
place in the help, the palette and the footer. `registry.py` has the decorators, and `ui.py` what a verb may use.
A file whose name begins with an underscore holds no verb, and is imported only when one needs it.
"""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    if not _module.name.startswith("_"):
        importlib.import_module(f"{__name__}.{_module.name}")
