"""Edits a graft.Graph, with the names and arguments of tf.contrib.graph_editor.

import graft.editor as ge

graph = graft.Graph.load("model.pb")
ge.bypass(graph.get_operation_by_name("dropout"))
"""

from graft.editor import edit, match, reroute, select, subgraph, transform, util
from graft.editor.edit import *  # noqa: F403
from graft.editor.match import *  # noqa: F403
from graft.editor.reroute import *  # noqa: F403
from graft.editor.select import *  # noqa: F403
from graft.editor.subgraph import *  # noqa: F403
from graft.editor.transform import *  # noqa: F403
from graft.editor.util import *  # noqa: F403

ph = util.make_placeholder_from_dtype_and_shape
sgv = subgraph.make_view
sgv_scope = subgraph.make_view_from_scope
ops = select.select_ops
ts = select.select_ts

__all__ = [
    "edit",
    "match",
    "ops",
    "ph",
    "reroute",
    "select",
    "sgv",
    "sgv_scope",
    "subgraph",
    "transform",
    "ts",
    "util",
]
__all__ += edit.__all__
__all__ += match.__all__
__all__ += reroute.__all__
__all__ += select.__all__
__all__ += subgraph.__all__
__all__ += transform.__all__
__all__ += util.__all__
