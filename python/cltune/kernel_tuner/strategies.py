"""Kernel Tuner has a module for each strategy, which a script may pass in place of its name."""

from ._strategies import STRATEGIES

globals().update({name: name for name in STRATEGIES})
