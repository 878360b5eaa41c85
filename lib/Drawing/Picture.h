// What a picture shows, before it is written down: a tree of parts, and the
// edges between its leaves.

#ifndef GRAFT_LIB_DRAWING_PICTURE_H
#define GRAFT_LIB_DRAWING_PICTURE_H

#include "graft/Drawing/Dot.h"

#include <deque>

namespace mlir::graft::draw {

/// One op, or a box of other parts.
struct Part {
  enum Kind : uint8_t {
    Op,
    /// An input, an output or a loop's variable.
    Terminal,
    /// An op that chooses what runs.
    Control,
    Scope,
    Loop,
    /// A branch or a call.
    Body
  };

  bool isBox() const { return kind >= Scope; }

  Kind kind;
  /// What it is, such as "Conv2D", and which of those.
  std::string title{}, name{};
  /// The constants and variables that it uses, in words.
  SmallVector<std::string, 0> notes{};
  Part *parent = nullptr;
  SmallVector<Part *, 0> children{};
  /// The ops in it or that it is, and those of them that are highlighted.
  int64_t ops = 0, highlights = 0;
  bool hasEdges = false;
  /// Whether its notes are all that shows of it.
  bool isFolded = false;
  /// Whether it is or holds an op that saves or restores variables.
  bool isForCheckpoints = false;
  /// Whether a box holds so many parts, or such loose ones, that they say
  /// little.
  bool isDull = false;
  /// Whether a box shows its parts.
  bool isOpen = false;
};

struct Edge {
  enum Kind : uint8_t { Data, Control, Back };

  Part *from, *to;
  Kind kind;
  /// Null for a control edge.
  Value tensor;
};

struct Picture {
  Picture() { parts.push_back({.kind = Part::Scope, .isOpen = true}); }

  Part &root() { return parts.front(); }
  Part &add(Part &parent, Part part) {
    part.parent = &parent;
    parent.children.push_back(&parts.emplace_back(std::move(part)));
    return parts.back();
  }

  std::deque<Part> parts;
  std::vector<Edge> edges;
};

/// Fills `picture` with all that `options` ask for.
void survey(edit::Editor &editor, const DotOptions &options, Picture &picture);

/// Drops the boxes that show nothing, and opens as many others as fit.
void collapse(Picture &picture, int64_t maxOps);

} // namespace mlir::graft::draw

#endif // GRAFT_LIB_DRAWING_PICTURE_H
