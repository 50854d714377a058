from .merger import Synergy as Synergy
from .merger import synergy as synergy
from .sides import Sides as Sides
