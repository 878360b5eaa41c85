"""From Python code to the nodes and functions of a graph."""
