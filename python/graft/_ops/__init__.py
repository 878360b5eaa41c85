"""NumPy-style ops, each a formula over TensorFlow nodes."""
