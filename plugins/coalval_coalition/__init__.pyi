from .groups import GroupValue as GroupValue
from .groups import coalition as coalition
