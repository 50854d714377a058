from .body import voting as voting
from .game import VotingGame as VotingGame
from .power import Power as Power
