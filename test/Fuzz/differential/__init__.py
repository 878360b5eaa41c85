"""Runs random programs in TensorFlow and on both of Graft's targets. See docs/testing.md."""
