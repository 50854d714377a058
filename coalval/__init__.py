"""How much does each member contribute? Hu's dichotomous valuation, with Shapley and Banzhaf values in it.

The public names are listed in ``__init__.pyi``, and each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
