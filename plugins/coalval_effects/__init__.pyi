from .estimating import effects as effects
from .outcome import Effects as Effects
