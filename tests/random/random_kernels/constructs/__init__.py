"""Importing a module registers its constructs."""

from . import aggregates, barriers, branches, groups, helpers, loops, memory, shared, warps

__all__ = ["aggregates", "barriers", "branches", "groups", "helpers", "loops", "memory", "shared", "warps"]
