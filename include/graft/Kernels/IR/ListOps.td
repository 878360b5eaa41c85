#ifndef GRAFT_KERNELS_IR_LISTOPS_TD
#define GRAFT_KERNELS_IR_LISTOPS_TD

include "graft/Kernels/IR/KernelBase.td"

// In the order of GraftListOperation.
defvar Kernel_ListOperations = [
    "create", "length", "element_size", "holds", "read", "gather", "concat",
    "zeros_like", "gradient", "write", "resize", "scatter", "split"];

def Kernel_ListOperation : I32Enum<"ListOperation", "operation on a list",
    !foreach(number, !range(Kernel_ListOperations),
             I32EnumCase<Kernel_ListOperations[number], number>)> {
  let cppNamespace = "::mlir::graft::kernel";
}
def Kernel_ListOperationProp : EnumProp<Kernel_ListOperation>;

def Kernel_UseListOp : Kernel_Op<"use_list", [AttrSizedOperandSegments]> {
  let summary = "Asks the runtime for an operation on a list";
  let description = [{
    runtime/include/graft/list_abi.h says what each operation takes and gives.
    Buffers are tensors in the linalg phase and arrays afterwards, when their
    sizes follow them among the results.
  }];
  let arguments = (ins Kernel_ListOperationProp:$operation_kind,
                       Variadic<AnyType>:$buffers, Variadic<I64>:$words);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $operation_kind `(` $buffers `)` `words` `(` $words `)` attr-dict `:`
    functional-type($buffers, $results)
  }];
  let extraClassDeclaration = [{
    /// Whether the op takes over a reference to its first buffer.
    bool isUpdate() { return getOperationKind() >= ListOperation::write; }
  }];
}

#endif // GRAFT_KERNELS_IR_LISTOPS_TD
