"""What a program that runs studies needs, as the flows do. It is listed in `host.pyi`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("evenhand", __file__)
