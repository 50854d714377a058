"""The value of putting one player in the place of another (section 6.7)."""

lazy from .pairs import Substitution, Substitutions, substitution

__all__ = ["Substitution", "Substitutions", "substitution"]
