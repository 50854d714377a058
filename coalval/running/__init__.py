"""Running evaluations: workers, seeds, budgets and progress."""
