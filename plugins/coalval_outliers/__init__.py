"""Outliers, by their effect on the covariance determinant (section 6.9)."""

lazy from .detecting import outliers
lazy from .outcome import Outliers

__all__ = ["Outliers", "outliers"]
