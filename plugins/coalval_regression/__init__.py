"""Rank and select regression variables (sections 4, 5.1 and 6.8)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
