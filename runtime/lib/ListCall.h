// The operations of list_abi.h.

#ifndef GRAFT_RUNTIME_LISTCALL_H
#define GRAFT_RUNTIME_LISTCALL_H

#include "List.h"
#include "graft/list_abi.h"

namespace graft::runtime {

class Context;

/// One call of the service `use_list`. Each operation takes its buffers and
/// words in turn, and gives its results in turn.
class ListCall {
public:
  ListCall(Context &context, const char *node, GraftBuffer *const *buffers,
           const int64_t *words, GraftBuffer **results, int64_t *resultWords);

  void run(GraftListOperation operation);

private:
  /// What generated code takes an element to be.
  struct Kind {
    int64_t numberBytes;
    size_t rank;
  };

  void create();
  void getElementSize();
  void holds();
  void read();
  void gather();
  void concat();
  void zerosLike();
  void gradient();
  void write();
  void resize();
  void scatter();
  void split();

  int64_t takeWord() { return *words++; }
  Sizes takeSizes();
  PartialShape takeShape();
  Kind takeKind();
  Buffer &takeBuffer() { return *static_cast<Buffer *>(*buffers++); }
  List &takeList() { return static_cast<List &>(takeBuffer()); }
  std::vector<int64_t> takeVector(int64_t count, bool isListed = true);
  void give(Buffer &buffer) { *results++ = &buffer; }
  void give(int64_t word) { *resultWords++ = word; }
  void give(Sizes sizes);

  template <typename... Parts>
  [[noreturn]] void fail(const Parts &...parts);
  void merge(PartialShape &shape, Sizes sizes);
  void checkKind(const Layout &layout, Kind kind);
  const Layout &complete(const PartialShape &shape, Kind kind);

  List &copyHeader(const List &list);
  List &makeUpdatable(List &list);
  void setLength(List &list, int64_t length);
  Slot &beginRead(List &list, int64_t index);
  void endRead(List &list, Slot &slot);
  void checkFits(List &list, const Layout &layout);
  void store(List &list, int64_t index, bool grow, Slot element);
  Buffer &join(std::span<const Slot> parts, uint64_t bytes);

  Context &context;
  ListPool &pool;
  const char *node;
  GraftBuffer *const *buffers;
  const int64_t *words;
  GraftBuffer **results;
  int64_t *resultWords;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_LISTCALL_H
