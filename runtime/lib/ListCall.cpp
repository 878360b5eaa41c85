#include "ListCall.h"

#include "Context.h"
#include "Error.h"
#include "Vulkan/Stream.h"

#include <cstring>
#include <numeric>

namespace graft::runtime {

/// TensorFlow counts a list's elements in int32.
static constexpr int64_t maxLength = INT32_MAX;

ListCall::ListCall(Context &context, const char *node,
                   GraftBuffer *const *buffers, const int64_t *words,
                   GraftBuffer **results, int64_t *resultWords)
    : context(context), pool(context.lists), node(node), buffers(buffers),
      words(words), results(results), resultWords(resultWords) {}

void ListCall::run(GraftListOperation operation) {
  switch (operation) {
  case GRAFT_LIST_CREATE:
    return create();
  case GRAFT_LIST_LENGTH:
    return give(std::ssize(takeList().slots));
  case GRAFT_LIST_ELEMENT_SIZE:
    return getElementSize();
  case GRAFT_LIST_HOLDS:
    return holds();
  case GRAFT_LIST_READ:
    return read();
  case GRAFT_LIST_GATHER:
    return gather();
  case GRAFT_LIST_CONCAT:
    return concat();
  case GRAFT_LIST_ZEROS_LIKE:
    return zerosLike();
  case GRAFT_LIST_GRADIENT:
    return gradient();
  case GRAFT_LIST_WRITE:
    return write();
  case GRAFT_LIST_RESIZE:
    return resize();
  case GRAFT_LIST_SCATTER:
    return scatter();
  case GRAFT_LIST_SPLIT:
    return split();
  }
}

//===----------------------------------------------------------------------===//
// Operands and checks
//===----------------------------------------------------------------------===//

Sizes ListCall::takeSizes() {
  size_t rank = std::max<int64_t>(takeWord(), 0);
  words += rank;
  return {words - rank, rank};
}

PartialShape ListCall::takeShape() {
  bool isRanked = *words >= 0;
  Sizes sizes = takeSizes();
  return {isRanked, {sizes.begin(), sizes.end()}};
}

ListCall::Kind ListCall::takeKind() {
  return {takeWord(), static_cast<size_t>(takeWord())};
}

/// Unless it `isListed`, the vector is 0, 1, 2, ...
std::vector<int64_t> ListCall::takeVector(int64_t count, bool isListed) {
  std::vector<int64_t> vector(count);
  if (!isListed) {
    std::iota(vector.begin(), vector.end(), 0);
    return vector;
  }
  Buffer &source = takeBuffer();
  if (count > 0 && source.data) {
    std::memcpy(vector.data(), source.data, count * sizeof(int64_t));
  } else if (count > 0) {
    context.stream->getQueue().download(
        source.device->slice(0, count * sizeof(int64_t)), vector.data());
    context.stream->finish();
  }
  return vector;
}

void ListCall::give(Sizes sizes) {
  resultWords = std::ranges::copy(sizes, resultWords).out;
}

template <typename... Parts>
void ListCall::fail(const Parts &...parts) {
  // A kernel that came earlier may have failed first.
  if (context.stream)
    context.stream->finish();
  throw makeCheckError(node, Error(GRAFT_ERROR_CHECK_FAILED, parts...).what(),
                       nullptr);
}

void ListCall::merge(PartialShape &shape, Sizes sizes) {
  if (!shape.admits(sizes))
    fail("the list's elements must have one shape, but ",
         formatShape(shape.sizes), " and ", formatShape(sizes), " differ");
  shape.merge(sizes);
}

void ListCall::checkKind(const Layout &layout, Kind kind) {
  if (layout.numberBytes != kind.numberBytes)
    fail("the list holds elements of another type");
  if (layout.sizes.size() != kind.rank)
    fail("expected an element of rank ", kind.rank, ", but it has the shape ",
         formatShape(layout.sizes));
}

const Layout &ListCall::complete(const PartialShape &shape, Kind kind) {
  if (!shape.isComplete())
    fail("the list is empty or has an unset element, and the shape of its "
         "elements is ",
         shape.isRanked ? "only known as " + formatShape(shape.sizes)
                        : "unknown",
         "; give it a full element_shape");
  const Layout &layout = pool.getLayout(kind.numberBytes, shape.sizes);
  checkKind(layout, kind);
  return layout;
}

//===----------------------------------------------------------------------===//
// Making and measuring
//===----------------------------------------------------------------------===//

void ListCall::setLength(List &list, int64_t length) {
  if (length < 0 || length > maxLength)
    fail("a list cannot have the length ", length);
  for (size_t index = length; index < list.slots.size(); ++index)
    if (Buffer *dropped = list.slots[index].buffer)
      context.release(dropped);
  pool.resize(list, length);
}

void ListCall::create() {
  List &list = pool.create();
  setLength(list, takeWord());
  list.limit = takeWord();
  list.flags = takeWord();
  if (*words >= 0) {
    Sizes sizes = takeSizes();
    if (std::ranges::any_of(sizes, [](int64_t size) { return size < -1; }))
      fail("a size in element_shape is below -1");
    list.shape.merge(sizes);
  }
  give(list);
}

/// A list with the length and the element shape of `list`, and no elements.
List &ListCall::copyHeader(const List &list) {
  List &copy = pool.create();
  pool.resize(copy, list.slots.size());
  copy.shape = list.shape;
  return copy;
}

void ListCall::getElementSize() {
  const PartialShape &shape = takeList().shape;
  size_t axis = takeWord();
  give(shape.isRanked && axis < shape.sizes.size() ? shape.sizes[axis] : -1);
}

void ListCall::holds() {
  const List &list = takeList();
  size_t index = takeWord();
  give(int64_t{index < list.slots.size() && list.slots[index].buffer});
}

void ListCall::zerosLike() {
  const List &whole = takeList();
  List &wholeZeros = copyHeader(whole);
  std::vector<std::pair<const List *, List *>> pending{{&whole, &wholeZeros}};
  while (!pending.empty()) {
    auto [list, zeros] = pending.back();
    pending.pop_back();
    for (size_t index = 0; index < list->slots.size(); ++index) {
      const Slot &slot = list->slots[index];
      zeros->slots[index].layout = slot.layout;
      if (!slot.buffer || slot.buffer->sizeClass != Buffer::list)
        continue;
      const auto &inner = static_cast<const List &>(*slot.buffer);
      List &innerZeros = copyHeader(inner);
      zeros->slots[index].buffer = &innerZeros;
      // Mutable lists may hold each other.
      if (!(inner.flags & GRAFT_LIST_MUTABLE))
        pending.emplace_back(&inner, &innerZeros);
    }
  }
  give(wholeZeros);
}

void ListCall::gradient() {
  List &list = takeList();
  int64_t source = takeWord();
  auto found = std::ranges::find(list.gradients, source,
                                 &std::pair<int64_t, List *>::first);
  List &gradients =
      found != list.gradients.end()
          ? *found->second
          : *list.gradients.emplace_back(source, &pool.create()).second;
  gradients.flags = GRAFT_LIST_MUTABLE;
  gradients.shape = list.shape;
  size_t known = gradients.slots.size();
  pool.resize(gradients, std::max(known, list.slots.size()));
  for (size_t index = known; index < list.slots.size(); ++index)
    gradients.slots[index].layout = list.slots[index].layout;
  ++gradients.references;
  give(gradients);
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

Slot &ListCall::beginRead(List &list, int64_t index) {
  if (list.slots.empty())
    fail("cannot read from an empty list");
  if (index < 0 || index >= std::ssize(list.slots))
    fail("cannot read element ", index, " of a list of length ",
         list.slots.size());
  Slot &slot = list.slots[index];
  if (slot.wasRead && (list.flags & GRAFT_LIST_READ_ONCE))
    fail("cannot read element ", index, " twice; set clear_after_read=False");
  slot.wasRead = true;
  return slot;
}

void ListCall::endRead(List &list, Slot &slot) {
  if (slot.buffer && (list.flags & GRAFT_LIST_READ_ONCE))
    context.release(std::exchange(slot.buffer, nullptr));
}

/// The elements end to end, on the device if any of them is there alone.
Buffer &ListCall::join(std::span<const Slot> parts, uint64_t bytes) {
  bool isOnDevice = std::ranges::any_of(parts, [](const Slot &part) {
    return part.buffer && !part.buffer->data;
  });
  Buffer &whole = *(isOnDevice ? context.allocateOnDevice(bytes)
                               : context.allocateOnHost(bytes));
  if (isOnDevice && !std::ranges::all_of(parts, &Slot::buffer))
    context.stream->getQueue().zero(*whole.device);

  uint64_t done = 0;
  for (const Slot &part : parts) {
    uint64_t count = part.layout->bytes;
    auto getData = [](const Buffer &buffer, uint64_t offset) {
      return static_cast<std::byte *>(buffer.data) + offset;
    };
    if (!part.buffer) {
      if (!isOnDevice)
        std::memset(getData(whole, done), 0, count);
    } else if (!isOnDevice) {
      std::memcpy(getData(whole, done), getData(*part.buffer, part.offset),
                  count);
    } else if (part.buffer->device) {
      context.stream->getQueue().copy(
          part.buffer->device->slice(part.offset, count),
          whole.device->slice(done, count));
    } else {
      context.stream->getQueue().upload(getData(*part.buffer, part.offset),
                                        whole.device->slice(done, count));
    }
    done += count;
  }
  return whole;
}

void ListCall::read() {
  List &list = takeList();
  Slot &slot = beginRead(list, takeWord());
  Kind kind = takeKind();
  if (kind.numberBytes == 0 && !slot.buffer)
    return give(pool.create());

  Slot element = slot;
  if (!element.layout) {
    PartialShape shape = takeShape();
    if (list.shape.isRanked)
      merge(shape, list.shape.sizes);
    if (!shape.isComplete() && !(list.flags & GRAFT_LIST_MUTABLE))
      for (const Slot &other : list.slots)
        if (other.layout)
          merge(shape, other.layout->sizes);
    element.layout = &complete(shape, kind);
  }
  checkKind(*element.layout, kind);
  if (element.buffer && !element.isView) {
    ++element.buffer->references;
    give(*element.buffer);
  } else {
    give(join({&element, 1}, element.layout->bytes));
  }
  give(element.layout->sizes);
  endRead(list, slot);
}

void ListCall::gather() {
  List &list = takeList();
  int64_t count = takeWord();
  bool isListed = takeWord() != 0;
  // One index past the end is enough to fail on.
  std::vector<int64_t> indices = takeVector(
      isListed ? count : std::min(count, std::ssize(list.slots) + 1), isListed);
  Kind kind = takeKind();
  PartialShape shape = takeShape();
  if (list.shape.isRanked)
    merge(shape, list.shape.sizes);

  std::vector<Slot> parts;
  for (int64_t index : indices) {
    parts.push_back(beginRead(list, index));
    // A TensorArray does not guess a shape from the other elements.
    if (!parts.back().layout && (list.flags & GRAFT_LIST_MUTABLE))
      parts.back().layout = &complete(shape, kind);
  }
  for (const Slot &part : parts) {
    if (part.layout) {
      merge(shape, part.layout->sizes);
      checkKind(*part.layout, kind);
    }
  }
  const Layout &layout = complete(shape, kind);
  for (Slot &part : parts)
    part.layout = &layout;

  shape.sizes.insert(shape.sizes.begin(), count);
  give(join(parts, pool.getLayout(kind.numberBytes, shape.sizes).bytes));
  give(shape.sizes);
  for (int64_t index : indices)
    endRead(list, list.slots[index]);
}

void ListCall::concat() {
  List &list = takeList();
  std::vector<int64_t> defaults = takeVector(takeWord());
  Kind kind = takeKind();
  PartialShape shape = takeShape();
  if (list.shape.isRanked)
    merge(shape, list.shape.sizes);
  merge(shape, std::vector<int64_t>(kind.rank, -1));

  // Only the graph can fix the number of rows, but elements may all agree on
  // it.
  int64_t fixedRows = shape.sizes.front(), commonRows = fixedRows;
  bool isFirst = true;
  std::vector<Slot> parts;
  for (int64_t index = 0; index < std::ssize(list.slots); ++index) {
    const Layout *layout = parts.emplace_back(beginRead(list, index)).layout;
    if (!layout)
      continue;
    checkKind(*layout, kind);
    merge(shape, layout->sizes);
    int64_t rows = std::exchange(shape.sizes.front(), fixedRows);
    if (!(list.flags & GRAFT_LIST_MUTABLE) || fixedRows >= 0)
      commonRows =
          std::exchange(isFirst, false) || rows == commonRows ? rows : -1;
  }

  Buffer &lengths = *context.allocateOnHost(parts.size() * sizeof(int64_t));
  int64_t total = 0;
  for (size_t index = 0; index < parts.size(); ++index) {
    if (!parts[index].layout) {
      shape.sizes.front() =
          index < defaults.size() ? defaults[index] : commonRows;
      parts[index].layout = &complete(shape, kind);
    }
    int64_t rows = parts[index].layout->sizes.front();
    static_cast<int64_t *>(lengths.data)[index] = rows;
    if (__builtin_add_overflow(total, rows, &total))
      fail("the list's elements have too many rows");
  }
  shape.sizes.front() = total;
  give(join(parts, complete(shape, kind).bytes));
  give(lengths);
  give(shape.sizes);
  give(std::ssize(parts));
  for (Slot &slot : list.slots)
    endRead(list, slot);
}

//===----------------------------------------------------------------------===//
// Updating
//===----------------------------------------------------------------------===//

/// Trades a reference to `list` for one to a list that may be changed.
List &ListCall::makeUpdatable(List &list) {
  if (list.references == 1 || (list.flags & GRAFT_LIST_MUTABLE))
    return list;
  List &copy = copyHeader(list);
  copy.limit = list.limit;
  std::ranges::copy(list.slots, copy.slots.begin());
  for (Slot &slot : copy.slots)
    if (slot.buffer)
      ++slot.buffer->references;
  --list.references;
  return copy;
}

void ListCall::checkFits(List &list, const Layout &layout) {
  if (!list.shape.admits(layout.sizes))
    fail("an element of the shape ", formatShape(layout.sizes),
         " does not fit the list's element shape ",
         formatShape(list.shape.sizes));
}

/// Takes over the reference in `element`.
void ListCall::store(List &list, int64_t index, bool grow, Slot element) {
  if (element.layout != list.lastLayout) {
    checkFits(list, *element.layout);
    if (list.flags & GRAFT_LIST_SAME_SHAPES)
      list.shape.merge(element.layout->sizes);
    list.lastLayout = element.layout;
  }
  int64_t length = std::ssize(list.slots);
  int64_t limit = list.limit < 0 ? maxLength : list.limit;
  if (index < 0 || (index >= length && !grow))
    fail("cannot write element ", index, " of a list of length ", length);
  if (index >= length && index >= limit)
    fail("cannot write element ", index, " of a list that holds at most ",
         limit);
  if (index >= length)
    setLength(list, index + 1);

  Slot &slot = list.slots[index];
  if ((list.flags & GRAFT_LIST_WRITE_ONCE) && (slot.layout || slot.wasRead))
    fail("cannot write element ", index, ", which has already been ",
         slot.wasRead ? "read" : "written");
  if (Buffer *old = std::exchange(slot, element).buffer)
    context.release(old);
}

void ListCall::write() {
  List &given = takeList();
  Buffer &element = takeBuffer();
  // The element may be the list itself.
  ++element.references;
  List &list = makeUpdatable(given);
  int64_t index = takeWord();
  bool grow = takeWord() != 0;
  int64_t numberBytes = takeWord();
  Sizes sizes = takeSizes();
  const Layout *layout = list.lastLayout;
  if (!layout || layout->numberBytes != numberBytes ||
      !std::ranges::equal(layout->sizes, sizes))
    layout = &pool.getLayout(numberBytes, sizes);
  store(list, index, grow, {&element, layout});
  give(list);
}

void ListCall::resize() {
  List &list = makeUpdatable(takeList());
  setLength(list, takeWord());
  give(list);
}

static Slot makeView(Buffer &rows, const Layout &layout, uint64_t offset) {
  ++rows.references;
  return {.buffer = &rows, .layout = &layout, .isView = true, .offset = offset};
}

void ListCall::scatter() {
  List &list = makeUpdatable(takeList());
  Buffer &rows = takeBuffer();
  bool isListed = takeWord() != 0;
  int64_t numberBytes = takeWord();
  Sizes sizes = takeSizes();
  const Layout &layout = pool.getLayout(numberBytes, sizes.subspan(1));
  checkFits(list, layout);
  std::vector<int64_t> indices = takeVector(isListed ? sizes[0] : 0, isListed);
  for (int64_t row = 0; row < sizes[0]; ++row)
    store(list, isListed ? indices[row] : row, /*grow=*/true,
          makeView(rows, layout, row * layout.bytes));
  give(list);
}

void ListCall::split() {
  List &list = makeUpdatable(takeList());
  Buffer &rows = takeBuffer();
  std::vector<int64_t> lengths = takeVector(takeWord());
  int64_t numberBytes = takeWord();
  std::vector<int64_t> sizes = takeShape().sizes;
  int64_t total = sizes.front(), left = total;
  auto failOnTotal = [&] {
    fail("the lengths must add up to ", total, ", the number of rows");
  };
  uint64_t offset = 0;
  for (int64_t index = 0; index < std::ssize(lengths); ++index) {
    if (lengths[index] < 0)
      fail("the length ", lengths[index], " is negative");
    if (lengths[index] > left)
      failOnTotal();
    left -= sizes.front() = lengths[index];
    const Layout &layout = pool.getLayout(numberBytes, sizes);
    store(list, index, /*grow=*/true, makeView(rows, layout, offset));
    offset += layout.bytes;
  }
  if (left != 0)
    failOnTotal();
  give(list);
}

} // namespace graft::runtime
