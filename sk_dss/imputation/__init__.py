"""Gap filling for any table: the published methods, a fair comparison of them, and a default that blends several.

``fill`` and ``compare`` take DataFrames. Names load on first use, so that ``fill_short_gaps`` needs only NumPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
