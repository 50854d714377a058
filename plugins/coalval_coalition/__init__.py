"""The value of a group that joins and leaves as one (section 6.5)."""

lazy from .groups import GroupValue, coalition

__all__ = ["GroupValue", "coalition"]
