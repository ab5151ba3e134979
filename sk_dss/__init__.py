"""Decision support for wastewater utilities.

``assess`` grades one plant's records, and ``benchmark`` ranks a table of yearly figures. A fleet has a workspace::

    workspace = sk_dss.init("utility")
    sk_dss.add_plant(workspace, "export.csv")
    sk_dss.run(workspace)
    sk_dss.rank(workspace)

The names, listed in ``__init__.pyi``, are imported when first used, to keep start-up quick.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
