"""Many machines on one Redis: the control node, which owns the folder, and the workers."""
