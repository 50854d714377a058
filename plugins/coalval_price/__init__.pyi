from .pricing import Prices as Prices
from .pricing import price as price
