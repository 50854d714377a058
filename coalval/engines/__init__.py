"""Engines take the expectation that a valuation asks for; the planner chooses one."""
