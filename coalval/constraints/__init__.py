"""Which coalitions are allowed (section 6.1), and how to list them and draw from them."""
