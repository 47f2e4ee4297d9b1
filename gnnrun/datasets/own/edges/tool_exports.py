"""BRIDGE: use gnnrun.datasets.own.graph_files.tool_exports."""

from gnnrun.datasets.own.graph_files.tool_exports import with_export_names

__all__ = ["with_export_names"]
