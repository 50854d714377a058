"""Pay and unemployment benefit that balance the budget (section 6.2)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
