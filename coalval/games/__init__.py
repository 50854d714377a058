"""Games that need no plugin."""
