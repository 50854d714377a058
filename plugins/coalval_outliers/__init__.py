"""Outliers, by their effect on the covariance determinant (section 6.9)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
