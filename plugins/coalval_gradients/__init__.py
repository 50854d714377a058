"""Value continuous inputs as expected partial derivatives (section 6.10)."""

lazy from .outcome import Gradients
lazy from .valuing import gradients

__all__ = ["Gradients", "gradients"]
