from .pairs import Substitution as Substitution
from .pairs import Substitutions as Substitutions
from .pairs import substitution as substitution
