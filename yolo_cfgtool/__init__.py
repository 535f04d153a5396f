"""Keep an anchor-based YOLO right, from its labels to its deployment.

The names in `__all__` are the public interface; the modules behind them are not.
"""

import lazy_loader

__version__ = "0.5.0"

# A name is imported on first use, so that a command loads only the parts that it runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
