"""The price at which owners and non-owners trade (section 6.3)."""

lazy from .pricing import Prices, price

__all__ = ["Prices", "price"]
