"""Pay and unemployment benefit that balance the budget (section 6.2)."""

lazy from .balancing import welfare
lazy from .outcome import Welfare
lazy from .prior import Balanced

__all__ = ["Balanced", "Welfare", "welfare"]
