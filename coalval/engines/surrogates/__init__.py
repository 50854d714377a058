"""Cheap stand-ins for a game, whose means over the coalitions of each size are known exactly.

Each is fitted to the coalitions evaluated so far. The sampler then needs to estimate only what they miss.
"""
