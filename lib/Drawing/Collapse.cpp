#include "Picture.h"

namespace mlir::graft::draw {

static void adopt(Part &box, Part &part) {
  part.parent = &box;
  box.ops += part.ops;
  box.highlights += part.highlights;
  box.isForCheckpoints |= part.isForCheckpoints;
}

/// Cuts a box of far more parts than fit into runs of them, since Graphviz
/// would take hours over a large graph without scopes.
static void groupRuns(Picture &picture, Part &box, size_t maxOps) {
  constexpr size_t kRunLength = 16;
  auto leaves = box.children;
  size_t span = 1;
  while (maxOps > 0 && box.children.size() > std::max(2 * maxOps, kRunLength)) {
    auto parts = std::exchange(box.children, {});
    for (size_t first = 0; first < parts.size(); first += kRunLength) {
      ArrayRef<Part *> covered = ArrayRef(leaves)
                                     .drop_front(first * span)
                                     .take_front(kRunLength * span);
      Part &run = picture.add(
          box, {.kind = Part::Scope,
                .name = covered.front()->name + " … " + covered.back()->name});
      for (Part *part :
           ArrayRef(parts).drop_front(first).take_front(kRunLength))
        adopt(run, *run.children.emplace_back(part));
    }
    span *= kRunLength;
    box.isDull = true;
  }
}

/// Ops without edges would take up a row, so several share a box.
static void groupLoose(Picture &picture, Part &box) {
  constexpr int64_t kMaxLoose = 3;
  auto isLoose = [](Part *part) {
    return part->kind == Part::Op && !part->hasEdges;
  };
  auto loose = llvm::filter_to_vector<0>(box.children, isLoose);
  if (std::ssize(loose) <= kMaxLoose || loose.size() == box.children.size())
    return;
  llvm::erase_if(box.children, isLoose);
  Part &group = picture.add(box, {.kind = Part::Scope,
                                  .title = "unconnected",
                                  .children = loose,
                                  .isDull = true});
  for (Part *part : loose)
    adopt(group, *part);
}

/// Counts the ops in each box, and drops what would only be in the way: a box
/// with nothing to show, and a scope or a call around a single part.
static void tidy(Picture &picture, Part &box, size_t maxOps) {
  for (Part *part : std::exchange(box.children, {})) {
    if (part->isBox())
      tidy(picture, *part, maxOps);
    adopt(box, *part);
    if (part->isBox() ? part->children.empty() : part->isFolded)
      continue;
    bool isCall = part->title == "call";
    if (part->children.size() == 1 &&
        (part->kind == Part::Scope || (isCall && part->children[0]->isBox()))) {
      Part *only = part->children.front();
      if (!isCall && only->name != part->name)
        only->name = only->name == only->title ? part->name
                                               : part->name + "/" + only->name;
      (part = only)->parent = &box;
    }
    box.children.push_back(part);
  }
  groupRuns(picture, box, maxOps);
  groupLoose(picture, box);
}

/// How many more shapes there are once `boxes` are open.
static int64_t countGain(ArrayRef<Part *> boxes) {
  int64_t gain = 0;
  for (Part *box : boxes)
    gain += std::ssize(box->children) - 1;
  return gain;
}

void collapse(Picture &picture, int64_t maxOps) {
  Part &root = picture.root();
  tidy(picture, root, maxOps);
  int64_t shown = 1;
  SmallVector<Part *> closed{&root};
  // Opens all the closed boxes that `isWanted`, or none if they do not fit.
  auto openAll = [&](int64_t limit, function_ref<bool(Part *)> isWanted) {
    SmallVector<Part *> boxes = llvm::filter_to_vector(closed, isWanted);
    if (boxes.empty() || (limit > 0 && shown + countGain(boxes) > limit))
      return false;
    shown += countGain(boxes);
    llvm::erase_if(closed, isWanted);
    for (Part *box : boxes) {
      box->isOpen = true;
      llvm::copy_if(box->children, std::back_inserter(closed),
                    std::mem_fn(&Part::isBox));
    }
    return true;
  };
  openAll(0, [](Part *) { return true; });

  // The rim of what is highlighted matters most.
  while (openAll(2 * maxOps, [](Part *box) {
    return box->highlights > 0 && box->highlights < box->ops;
  }))
    ;
  // Boxes that are alike should look alike, so they open a level at a time. If
  // that shows little, the largest that fits is likely the model itself.
  auto isWorthOpening = [&](Part *box) {
    return maxOps == 0 ||
           (!box->isForCheckpoints && (!box->isDull || shown <= maxOps / 8));
  };
  for (bool hasOpened = true; hasOpened;) {
    hasOpened =
        openAll(maxOps, isWorthOpening) ||
        openAll(maxOps, [](Part *box) { return box->kind == Part::Loop; });
    if (hasOpened || shown > maxOps / 2)
      continue;
    Part *largest = nullptr;
    for (Part *box : llvm::make_filter_range(closed, isWorthOpening))
      if (shown + countGain(box) <= 2 * maxOps &&
          (!largest || box->ops > largest->ops))
        largest = box;
    hasOpened = openAll(0, [&](Part *box) { return box == largest; });
  }
}

} // namespace mlir::graft::draw
