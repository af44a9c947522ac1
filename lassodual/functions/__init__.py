"""Convex functions that know their conjugates, and the rules that combine them."""

from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.l1 import L1, LInf
from lassodual.functions.l2 import L2
from lassodual.functions.norm import Ball, Norm
from lassodual.functions.rules.scale import Scale
from lassodual.functions.rules.shift import Shift, Tilt
from lassodual.functions.squared_norm import SquaredNorm

__all__ = [
    "L1",
    "L2",
    "Ball",
    "ElasticNet",
    "Function",
    "LInf",
    "Norm",
    "Scale",
    "Shift",
    "SquaredNorm",
    "Tilt",
]
