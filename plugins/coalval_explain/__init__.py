"""Attribute a model's predictions to its features."""

lazy from .explaining import explain
lazy from .explanation import Explanation
lazy from .inputs import BACKGROUND_SIZE

__all__ = ["BACKGROUND_SIZE", "Explanation", "explain"]
