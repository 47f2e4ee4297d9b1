# BRIDGE: use gnnrun.system.extras.require_extra, and delete this file.
from gnnrun.system.extras import require_extra

__all__ = ["require_extra"]
