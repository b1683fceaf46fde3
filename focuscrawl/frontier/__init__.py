"""The URLs still to fetch, and the clock of each host."""
