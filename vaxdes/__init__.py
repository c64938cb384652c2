"""Simulate vaccine opinion, and compare interventions against doing nothing.

Names are imported when first used. `__init__.pyi` lists them, for Python and type checkers alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
