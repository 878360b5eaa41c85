"""The differences from TensorFlow that the manual states.

They are recognised only in a shrunk program, so one cannot hide a fault in the ops around it.
"""

import re

OWN_GRADIENTS = "gradients='(linear|sqrt)'"
EMPTY_FEED = r"\[\((\d+, )*0\b"

#: For each kind of finding: a name, and patterns that its message and its program must all match.
DIFFERENCES = {
    "values": [
        ("a true derivative", OWN_GRADIENTS, "ResizeBilinearGrad|ProjectiveTransform"),
        ("a true derivative", OWN_GRADIENTS, "tensor_scatter_nd_update|InplaceUpdate"),
        ("a true derivative", OWN_GRADIENTS, "tensor_list_gather"),
        ("a fault of TensorFlow's", "gradients=", r"MaxPoolGrad\(.*strides=\[1, 1, 1, 1\]"),
    ],
    "needless error": [
        ("a check that TensorFlow omits", r"of (AvgPoolGrad|ResourceScatter\w+) must have size"),
        ("a check that TensorFlow omits", EMPTY_FEED, "SliceUpdate': cannot broadcast"),
        ("a check that TensorFlow omits", EMPTY_FEED, r"Segment\w+Grad': index \d+ is not in"),
        ("a check that TensorFlow omits", EMPTY_FEED, "ListGather': cannot read from an empty"),
        ("a check that TensorFlow omits", EMPTY_FEED, OWN_GRADIENTS, r"Gather\w*': index 0 is not"),
        ("groups of dynamic channels", "channels, but the filter takes", r"Feed\([^)]*None\)"),
    ],
    "missed error": [
        ("an exported check of nothing", EMPTY_FEED, r"\(graphdef\): indices\[0\] = 0 is not in"),
    ],
    "refusal": [
        ("a check that TensorFlow omits", EMPTY_FEED, "SliceUpdate': cannot broadcast"),
        ("float64 on the minimal profile", "'histogram_fixed_width': this computes in float64"),
    ],
}  # fmt: skip


def explain(source, finding):
    """The name of the known difference that a shrunk program shows, if it shows one."""
    if re.search(r"\b(loop|branch|map_rows)\(", source):
        return None
    if finding.kind == "missed error" and has_unused_value(source):
        return "a dropped check"
    if finding.kind == "values" and has_oversized_window(source):
        return "a fault of TensorFlow's"
    for name, *patterns in DIFFERENCES.get(finding.kind, ()):
        if all(re.search(pattern, f"{finding}\n{source}") for pattern in patterns):
            return name
    return None


def has_unused_value(source):
    """Whether something is computed for its shape alone."""
    rest = re.sub(r"tf\.(shape|size|zeros_like|ones_like)\(v\d+", "", source)
    return any(len(re.findall(rf"\b{name}\b", rest)) == 1 for name in re.findall(r"(v\d+) =", rest))


def has_oversized_window(source):
    """Whether the gradient of a mean is taken over a window that an image's side may not fill."""
    if not re.search("AvgPoolGrad|(?s:AvgPool.*gradients=)", source):
        return False
    window = re.search(r"ksize=\[1, (\d+), (\d+)", source).groups()
    images = re.findall(r"\[\(\d+, (\d+), (\d+), \d+\)", source)
    return any(int(w) > int(n) for sides in images for w, n in zip(window, sides, strict=True))
