#ifndef GRAFT_DIALECT_TG_IR_LISTOPS_TD
#define GRAFT_DIALECT_TG_IR_LISTOPS_TD

include "graft/Dialect/TG/IR/ListTypes.td"
include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_Rows : TG_TensorOf<[I1] # TG_Reals, "real numbers or bools">;
def TG_Element : AnyTypeOf<[TG_Rows, TG_AnyList],
                           "a list, or a ranked tensor of real numbers or bools">;
def TG_SizeVector : 1DTensorOf<[I64]> { let summary = "a vector of i64"; }

// An op on a list. It has side effects only if that is mutable.
class TG_ListOp<string mnemonic, string effects, list<Trait> traits = []>
    : TG_Op<"list_" # mnemonic,
            traits # [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      if (isa<MutableListType>(getList().getType()))
        addEffects<}] # effects # [{>(effects);
    }
  }];
}

class TG_ListQueryOp<string mnemonic>
    : TG_ListOp<mnemonic, "MemoryEffects::Read">;

// Reading counts as a write, since a list may allow one read of each element.
class TG_ListAccessOp<string mnemonic, list<Trait> traits = []>
    : TG_ListOp<mnemonic, "MemoryEffects::Read, MemoryEffects::Write", traits>;

class TG_ListUpdateOp<string mnemonic>
    : TG_ListAccessOp<mnemonic, [AllTypesMatch<["list", "result"]>]> {
  let results = (outs TG_AnyList:$result);
}

// A shape for elements, in which -1 is an unknown size. Without one, the rank
// is unknown too.
defvar TG_ElementShape = (ins Variadic<TG_Size>:$shape,
                              OptionalAttr<DenseI64ArrayAttr>:$static_shape);

def TG_ListCreateOp : TG_ListOp<"create", "MemoryEffects::Allocate"> {
  let summary = "A list of unset elements";
  let description = [{
    All that is written to the list must fit `shape`. A write cannot make it
    longer than `limit`, unless that is negative. The flags are TensorArray's
    rules:

    | Flag | Rule |
    |---|---|
    | `write_once` | An element is written at most once, and before it is read. |
    | `read_once` | An element is read at most once, which frees it. |
    | `same_shapes` | The first write completes `shape`. |

    - (C1) `length` is not negative.
    - (C2) Only a mutable list has flags.

    ```mlir
    %empty = tg.list_create %n limit %n shape [-1, 4] : !tg.list
    ```
  }];
  let arguments = !con((ins TG_Size:$length, TG_Size:$limit), TG_ElementShape,
                       (ins UnitAttr:$write_once, UnitAttr:$read_once,
                            UnitAttr:$same_shapes));
  let results = (outs TG_AnyList:$list);
  let assemblyFormat = [{
    $length `limit` $limit
    (`shape` custom<DynamicIndexList>($shape, $static_shape)^)?
    attr-dict `:` type($list)
  }];
  let hasVerifier = 1;
}

def TG_ListLengthOp : TG_ListQueryOp<"length"> {
  let summary = "The number of elements, set or not";
  let description = [{
    ```mlir
    %n = tg.list_length %list : !tg.list
    ```
  }];
  let arguments = (ins TG_AnyList:$list);
  let results = (outs TG_Size:$result);
  let assemblyFormat = "$list attr-dict `:` type($list)";
  let hasCanonicalizeMethod = 1;
}

def TG_ListElementSizeOp : TG_ListQueryOp<"element_size"> {
  let summary = "The size that all elements must have along an axis, or -1";
  let description = [{
    ```mlir
    %columns = tg.list_element_size %list, 1 : !tg.list
    ```
  }];
  let arguments = (ins TG_AnyList:$list,
                       ConfinedAttr<TG_IntAttr, [IntNonNegative]>:$axis);
  let results = (outs TG_Size:$result);
  let assemblyFormat = "$list `,` $axis attr-dict `:` type($list)";
}

def TG_ListHoldsOp : TG_ListQueryOp<"holds"> {
  let summary = "Whether an element has been written";
  let description = [{
    ```mlir
    %is_set = tg.list_holds %list[%i] : !tg.list
    ```
  }];
  let arguments = (ins TG_AnyList:$list, TG_Size:$index);
  let results = (outs TG_Bool:$result);
  let assemblyFormat = "$list `[` $index `]` attr-dict `:` type($list)";
}

def TG_ListReadOp : TG_ListAccessOp<"read"> {
  let summary = "One element";
  let description = [{
    An unset element reads as an empty list, or as zeros. Their shape is all
    that `shape` and the list's shape say, and for a `!tg.list` its other
    elements too.

    - (C1) `0 <= index < length`.
    - (C2) The element has the result's type.

    ```mlir
    %x = tg.list_read %list[%i] shape [%n, 4] : !tg.list -> tensor<?x4xf32>
    ```
  }];
  let arguments = !con((ins TG_AnyList:$list, TG_Size:$index), TG_ElementShape);
  let results = (outs TG_Element:$result);
  let assemblyFormat = [{
    $list `[` $index `]`
    (`shape` custom<DynamicIndexList>($shape, $static_shape)^)?
    attr-dict `:` type($list) `->` type($result)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TG_ListWriteOp : TG_ListUpdateOp<"write"> {
  let summary = "Set one element";
  let description = [{
    - (C1) `0 <= index < length`. With `grow`, the list's limit takes the place
      of its length, and any gap is unset.
    - (C2) The element fits the list's shape.

    ```mlir
    %longer = tg.list_write grow %list[%n], %x : !tg.list, tensor<2x4xf32>
    ```
  }];
  let arguments = (ins TG_AnyList:$list, TG_Size:$index, TG_Element:$element,
                       UnitAttr:$grow);
  let assemblyFormat = [{
    (`grow` $grow^)? $list `[` $index `]` `,` $element attr-dict `:`
    type($list) `,` type($element)
  }];
}

def TG_ListResizeOp : TG_ListUpdateOp<"resize"> {
  let summary = "Drop the last elements, or add unset ones";
  let description = [{
    - (C1) `length` is not negative.

    ```mlir
    %shorter = tg.list_resize %list to %n : !tg.list
    ```
  }];
  let arguments = (ins TG_AnyList:$list, TG_Size:$length);
  let assemblyFormat = "$list `to` $length attr-dict `:` type($list)";
}

def TG_ListGatherOp : TG_ListAccessOp<"gather"> {
  let summary = "Stack the chosen elements along a new first axis";
  let description = [{
    Unset elements are zeros.

    - (C1) `0 <= index < length` for every index.
    - (C2) The chosen elements, `shape` and the list's shape agree, and together
      leave no size unknown.
    - (C3) The result has at least one axis, and the stack has its type.

    ```mlir
    %rows = tg.list_gather %list[%ids] : !tg.list, tensor<?xi64> -> tensor<?x4xf32>
    ```
  }];
  let arguments = !con((ins TG_AnyList:$list, TG_SizeVector:$indices),
                       TG_ElementShape);
  let results = (outs TG_Rows:$result);
  let assemblyFormat = [{
    $list `[` $indices `]`
    (`shape` custom<DynamicIndexList>($shape, $static_shape)^)?
    attr-dict `:` type($list) `,` type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TG_ListScatterOp : TG_ListUpdateOp<"scatter"> {
  let summary = "Write each row of a tensor, growing the list as needed";
  let description = [{
    Of two rows with the same index, the later wins. Nothing is copied.

    - (C1) `rows` has at least one axis, and one row for each index.
    - (C2) Each write is valid as a `tg.list_write grow`.

    ```mlir
    %full = tg.list_scatter %list[%ids], %rows : !tg.list, tensor<?xi64>, tensor<?x4xf32>
    ```
  }];
  let arguments = (ins TG_AnyList:$list, TG_SizeVector:$indices, TG_Rows:$rows);
  let assemblyFormat = [{
    $list `[` $indices `]` `,` $rows attr-dict `:` type($list) `,`
    type($indices) `,` type($rows)
  }];
  let hasVerifier = 1;
}

def TG_ListConcatOp : TG_ListAccessOp<"concat"> {
  let summary = "Join all elements along their first axis";
  let description = [{
    Also gives the number of rows in each element. An unset element is zeros,
    with as many rows as its entry in `default_lengths`, or else as all the
    others have.

    - (C1) The elements, `shape` and the list's shape agree after the first
      axis, and together leave no size there unknown.
    - (C2) The result has at least one axis, and the whole has its type.

    ```mlir
    %rows, %lengths = tg.list_concat %list, %none
        : !tg.list, tensor<0xi64> -> tensor<?x4xf32>, tensor<?xi64>
    ```
  }];
  let arguments = !con((ins TG_AnyList:$list, TG_SizeVector:$default_lengths),
                       TG_ElementShape);
  let results = (outs TG_Rows:$result, TG_SizeVector:$lengths);
  let assemblyFormat = [{
    $list `,` $default_lengths
    (`shape` custom<DynamicIndexList>($shape, $static_shape)^)?
    attr-dict `:` type($list) `,` type($default_lengths) `->` type($result) `,`
    type($lengths)
  }];
  let hasVerifier = 1;
}

def TG_ListSplitOp : TG_ListUpdateOp<"split"> {
  let summary = "Write runs of a tensor's rows as the first elements";
  let description = [{
    - (C1) `rows` has at least one axis.
    - (C2) No length is negative, and they add up to the number of rows.
    - (C3) Each write is valid as a `tg.list_write grow`.

    ```mlir
    %full = tg.list_split %list[%lengths], %rows : !tg.list, tensor<?xi64>, tensor<?x4xf32>
    ```
  }];
  let arguments = (ins TG_AnyList:$list, TG_SizeVector:$lengths, TG_Rows:$rows);
  let assemblyFormat = [{
    $list `[` $lengths `]` `,` $rows attr-dict `:` type($list) `,`
    type($lengths) `,` type($rows)
  }];
  let hasVerifier = 1;
}

def TG_ListZerosLikeOp : TG_Op<"list_zeros_like", [NoMemoryEffect]> {
  let summary = "A list with zeros in the shape of each element";
  let description = [{
    The zeros take no memory, and do not count as written.

    ```mlir
    %zeros = tg.list_zeros_like %list
    ```
  }];
  let arguments = (ins TG_ListType:$list);
  let results = (outs TG_ListType:$result);
  let assemblyFormat = "$list attr-dict";
}

def TG_ListGradientOp : TG_Op<"list_gradient", [
    MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "The list that collects the gradients of another's elements";
  let description = [{
    A list has one for each `source`. It starts as zeros in the shape of each
    element, and has no limit and no flags.

    ```mlir
    %gradients = tg.list_gradient %list for "gradients"
    ```
  }];
  let arguments = (ins TG_MutableListType:$list, StrAttr:$source);
  let results = (outs TG_MutableListType:$result);
  let assemblyFormat = "$list `for` $source attr-dict";
}

#endif // GRAFT_DIALECT_TG_IR_LISTOPS_TD
