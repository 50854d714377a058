"""The value of a merger (section 6.6)."""

lazy from .merger import Synergy, synergy
lazy from .sides import Sides

__all__ = ["Sides", "Synergy", "synergy"]
