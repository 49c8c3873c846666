"""How each operation's arguments are drawn, and what it is in NumPy."""

from program import OPERATIONS

from operations import (
    arranging,
    assigning,
    creation,
    elementwise,
    grouping,
    products,
    quantiles,
    reducing,
    selecting,
    sorting,
    subscripts,
    transforms,
)

__all__ = [
    "OPERATIONS",
    "arranging",
    "assigning",
    "creation",
    "elementwise",
    "grouping",
    "products",
    "quantiles",
    "reducing",
    "selecting",
    "sorting",
    "subscripts",
    "transforms",
]
