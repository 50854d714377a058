"""Share the cost of a runway among the aircraft that use it."""
