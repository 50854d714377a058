"""The effects of ordered factors (section 5.2)."""

lazy from .estimating import effects
lazy from .outcome import Effects

__all__ = ["Effects", "effects"]
