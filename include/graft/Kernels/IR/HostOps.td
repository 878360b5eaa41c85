// Ops that treat arrays as the runtime's reference-counted buffers. Each mirrors
// a part of runtime/include/graft/abi.h.

#ifndef GRAFT_KERNELS_IR_HOSTOPS_TD
#define GRAFT_KERNELS_IR_HOSTOPS_TD

include "graft/Kernels/IR/KernelBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Memory : I32Enum<"Memory", "where a buffer lives", [
    I32EnumCase<"stack", 0>, I32EnumCase<"host", 1>, I32EnumCase<"device", 2>]> {
  let cppNamespace = "::mlir::graft::kernel";
}
def Kernel_MemoryProp : EnumProp<Kernel_Memory>;

def Kernel_AllocOp : Kernel_Op<"alloc"> {
  let summary = "A buffer for the product of `sizes` elements";
  let description = [{
    It holds one reference, unless it is on the stack, where the sizes must be
    constants and references are not counted.
  }];
  let arguments = (ins Kernel_MemoryProp:$memory, Variadic<Index>:$sizes);
  let results = (outs Kernel_Array:$result);
  let assemblyFormat = [{
    $memory ` ` `[` $sizes `]` attr-dict `:` qualified(type($result))
  }];
}

def Kernel_ClaimOp : Kernel_Op<"claim"> {
  let summary = "Trades a reference to `array` for a buffer that may be written";
  let description = [{
    The result has `count` elements, and starts with those of `array`. It is the
    same buffer if nothing else refers to that and it has the room.
  }];
  let arguments = (ins Kernel_MemoryProp:$memory, Kernel_Array:$array,
                       Index:$count);
  let results = (outs Kernel_Array:$result);
  let assemblyFormat = [{
    $memory $array `[` $count `]` attr-dict `:` qualified(type($array)) `to`
    qualified(type($result))
  }];
}

def Kernel_FetchOp : Kernel_Op<"fetch", [AllTypesMatch<["array", "result"]>]> {
  let summary = "A new reference to the same elements in the host's memory";
  let arguments = (ins Kernel_Array:$array);
  let results = (outs Kernel_Array:$result);
  let assemblyFormat = "$array attr-dict `:` qualified(type($array))";
}

class Kernel_ReferenceOp<string mnemonic> : Kernel_Op<mnemonic> {
  let arguments = (ins Kernel_Array:$array);
  let assemblyFormat = "$array attr-dict `:` qualified(type($array))";
}

def Kernel_RetainOp : Kernel_ReferenceOp<"retain"> {
  let summary = "Adds a reference";
}

def Kernel_ReleaseOp : Kernel_ReferenceOp<"release"> {
  let summary = "Drops a reference; the last one recycles the buffer";
}

def Kernel_ReadOp : Kernel_Op<"read", [Kernel_ElementOf<"array", "result">]> {
  let summary = "Brings one element to the host, waiting for the device";
  let arguments = (ins Kernel_Array:$array, Index:$offset);
  let results = (outs Kernel_Scalar:$result);
  let assemblyFormat = [{
    $array `[` $offset `]` attr-dict `:` qualified(type($array))
  }];
}

def Kernel_RunOp : Kernel_Op<"run"> {
  let summary = "Runs a CPU kernel's work items on the thread pool";
  let description = [{
    `callee` takes the `arguments`, with a pointer for each array, and then the
    bounds of a range of items. `grain` items are worth a thread. Code may call
    a small kernel directly, unseen by the runtime, unless it is `counted`.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Index:$count, Index:$grain,
                       Variadic<AnyType>:$arguments, UnitAttr:$counted);
  let assemblyFormat = [{
    $callee `(` $arguments `)` `items` $count `grain` $grain attr-dict `:`
    type($arguments)
  }];
}

def Kernel_ShaderOp : Kernel_Op<"shader", [HasParent<"ModuleOp">]> {
  let summary = "A compute shader's entry in the module's table";
  let description = [{
    Shaders are numbered in the order of these ops. `source` names the
    `gpu.module` whose SPIR-V becomes `code`. It writes the last
    `written_count` of its buffers, and a workgroup shares `shared_bytes`.
  }];
  let arguments = (ins FlatSymbolRefAttr:$source, I64Attr:$workgroup_size,
                       I64Attr:$shared_bytes, I64Attr:$buffer_count,
                       I64Attr:$written_count, I64Attr:$word_count,
                       OptionalAttr<StrAttr>:$error_format,
                       OptionalAttr<DenseI32ArrayAttr>:$code);
  let assemblyFormat = "$source attr-dict";
}

def Kernel_DispatchOp : Kernel_Op<"dispatch", [AttrSizedOperandSegments]> {
  let summary = "Queues a shader on the device";
  let description = [{
    `work` estimates the scalar operations of all invocations together. The
    location names the node, since equal shaders are shared.
  }];
  let arguments = (ins I64Attr:$shader, Index:$invocations, Index:$work,
                       Variadic<Kernel_Array>:$buffers, Variadic<I32>:$words);
  let assemblyFormat = [{
    $shader `(` $buffers `)` `words` `(` $words `)` `invocations` $invocations
    `work` $work attr-dict `:` type($buffers)
  }];
}

#endif // GRAFT_KERNELS_IR_HOSTOPS_TD
