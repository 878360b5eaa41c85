/* The operations of the service `use_list` in abi.h, and like it a part of the
 * module format. Each means what the `tg.list_` op of its name does.
 *
 * A list is a GraftBuffer without data. Operations borrow their buffers, but an
 * update takes over a reference to its list. Each result carries a reference.
 *
 * In the words, a `shape` is a rank and that many sizes, any of which is -1
 * where unknown. A `layout` is the bytes of one number, and a shape that is
 * known. A `kind` is such bytes and a rank. An element that is a list has 0 for
 * both. Vectors of indices and lengths hold int64. */

#ifndef GRAFT_LIST_ABI_H
#define GRAFT_LIST_ABI_H

/* (buffers; words) -> (buffers; words) */
typedef enum GraftListOperation {
  /* (; length, limit, flags, shape) -> (list;) */
  GRAFT_LIST_CREATE,
  /* (list;) -> (; length) */
  GRAFT_LIST_LENGTH,
  /* (list; axis) -> (; size) */
  GRAFT_LIST_ELEMENT_SIZE,
  /* (list; index) -> (; 0 or 1) */
  GRAFT_LIST_HOLDS,
  /* (list; index, kind, shape) -> (element; sizes) */
  GRAFT_LIST_READ,
  /* (list, indices if listed; count, listed, kind, shape) -> (rows; sizes) */
  GRAFT_LIST_GATHER,
  /* (list, lengths; their count, kind, shape) -> (rows, lengths; sizes) */
  GRAFT_LIST_CONCAT,
  /* (list;) -> (list;) */
  GRAFT_LIST_ZEROS_LIKE,
  /* (list; a number for the source) -> (list;) */
  GRAFT_LIST_GRADIENT,

  /* The updates, which all give (list;). */
  /* (list, element; index, grow, layout) */
  GRAFT_LIST_WRITE,
  /* (list; length) */
  GRAFT_LIST_RESIZE,
  /* (list, rows, indices if listed; listed, layout) */
  GRAFT_LIST_SCATTER,
  /* (list, rows, lengths; their count, layout) */
  GRAFT_LIST_SPLIT
} GraftListOperation;

enum {
  GRAFT_LIST_MUTABLE = 1,
  GRAFT_LIST_WRITE_ONCE = 2,
  GRAFT_LIST_READ_ONCE = 4,
  GRAFT_LIST_SAME_SHAPES = 8
};

#endif /* GRAFT_LIST_ABI_H */
