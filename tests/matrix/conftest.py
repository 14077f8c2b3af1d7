"""The OpenMP tests' ways to run a command serve here too."""

from openmp.conftest import belay, run

__all__ = ["belay", "run"]
