from .columns import as_frame as as_frame
from .columns import find_name as find_name
from .columns import folded as folded
from .columns import holds_words as holds_words
from .columns import numbers as numbers
from .columns import place as place
from .edges import read_edges as read_edges
from .games import python_names as python_names
