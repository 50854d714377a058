"""Value continuous inputs as expected partial derivatives (section 6.10)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
