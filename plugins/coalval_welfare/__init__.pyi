from .balancing import welfare as welfare
from .outcome import Welfare as Welfare
from .prior import Balanced as Balanced
