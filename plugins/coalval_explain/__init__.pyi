from .explaining import explain as explain
from .explanation import Explanation as Explanation
from .inputs import BACKGROUND_SIZE as BACKGROUND_SIZE
