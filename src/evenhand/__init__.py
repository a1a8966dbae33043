"""Evenhand audits decisions about people.

The public names are listed in `__init__.pyi`. Each is loaded on first use, to keep start-up quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
