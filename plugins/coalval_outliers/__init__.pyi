from .detecting import outliers as outliers
from .outcome import Outliers as Outliers
