from .outcome import Gradients as Gradients
from .valuing import gradients as gradients
