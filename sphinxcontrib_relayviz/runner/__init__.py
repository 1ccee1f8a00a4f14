"""Run model code in other processes, and cache the graphs that it makes. Knows no Sphinx."""

from .cpus import available_cpus
from .runner import Runner

__all__ = ["Runner", "available_cpus"]
