"""Finds spider traps, mirror hosts and barren URL shapes, and suppresses their URLs."""
