"""One contract suite for the simulator and for real systems. Its cases are in `cases/`."""
