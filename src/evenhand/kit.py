"""Helpers that the built-in plugins share with the core. They are listed in `kit.pyi`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("evenhand", __file__)
