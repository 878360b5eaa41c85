#ifndef GRAFT_DIALECT_TG_IR_LISTTYPES_TD
#define GRAFT_DIALECT_TG_IR_LISTTYPES_TD

include "graft/Dialect/TG/IR/TGBase.td"

def TG_ListType : TG_Type<"List", "list"> {
  let summary = "a sequence of tensors or of lists";
  let description = [{
    A value, like TensorFlow 2's tensor list: an update gives a new list. That
    takes constant time if nothing uses the old one afterwards.

    Elements may differ in shape, and may be unset. The type does not describe
    them: an op that reads one states its type, which is checked at run time.
  }];
}

def TG_MutableListType : TG_Type<"MutableList", "mutable_list"> {
  let summary = "a handle to a list";
  let description = [{
    Like TensorFlow 1's TensorArray and stack: an update changes the list for
    all who hold the handle, and returns the handle. Ops on it run in order.
  }];
}

def TG_AnyList : AnyTypeOf<[TG_ListType, TG_MutableListType], "a list">;

// What loops and branches carry.
def TG_Value : AnyTypeOf<[AnyTensor, TG_AnyList], "a tensor or a list">;

#endif // GRAFT_DIALECT_TG_IR_LISTTYPES_TD
