// Ops over arrays as immutable values.

#ifndef GRAFT_KERNELS_IR_KERNELOPS_TD
#define GRAFT_KERNELS_IR_KERNELOPS_TD

include "graft/Kernels/IR/KernelBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_GenerateOp
    : Kernel_Op<"generate", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "A kernel: an array given by a function of its indices";
  let description = [{
    Runs the body once for each point within `extents`, in any order. A kernel
    without a result runs for its checks. `stack` asks for the result to live
    in the host's stack frame.

    ```mlir
    %doubled = kernel.generate [%n] -> !kernel.array<?xf32> {
    ^bb0(%i: index):
      %x = kernel.load %input[%i] in [%n] : !kernel.array<?xf32>
      %y = arith.addf %x, %x : f32
      kernel.yield %y : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$extents, UnitAttr:$stack);
  // The effect also keeps CSE from comparing all kernels of equal extents.
  let results = (outs Res<Optional<Kernel_Array>, "", [MemAlloc]>:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`stack` $stack^)? ` ` `[` $extents `]` (`->` qualified(type($result))^)?
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    Block::BlockArgListType getIndices() { return getBody()->getArguments(); }
    /// The element at the indices, or null in a kernel without a result.
    Value getYielded();
  }];
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Kernel_ReduceOp : Kernel_Op<"reduce",
    [RecursiveMemoryEffects, SingleBlock, HasParent<"GenerateOp">]> {
  let summary = "Combines a function's values over a box of indices";
  let description = [{
    The order is unspecified. An empty box gives the combiner's identity. `min`
    and `max` are signed on integers and propagate NaN on floats.

    ```mlir
    %sum = kernel.reduce add [%n] -> f32 {
    ^bb0(%j: index):
      %x = kernel.load %input[%i, %j] in [%m, %n] : !kernel.array<?xf32>
      kernel.yield %x : f32
    }
    ```
  }];
  let arguments = (ins Kernel_CombinerProp:$combiner, Variadic<Index>:$extents);
  let results = (outs Kernel_Scalar:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $combiner ` ` `[` $extents `]` `->` type($result) attr-dict-with-keyword
    $region
  }];
  let extraClassDeclaration = [{
    Block::BlockArgListType getIndices() { return getBody()->getArguments(); }
    Value getYielded() { return getBody()->getTerminator()->getOperand(0); }
  }];
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Kernel_RowOp : Kernel_Op<"row",
    [RecursiveMemoryEffects, SingleBlock, HasParent<"GenerateOp">]> {
  let summary = "A short array that a CPU kernel computes once for each row";
  let description = [{
    The type gives its length. It does not depend on the kernel's last index.

    ```mlir
    %powers = kernel.row -> !kernel.array<10xf32> {
    ^bb0(%j: index):
      %x = kernel.load %input[%i, %j] in [%m, %c10] : !kernel.array<?xf32>
      %power = math.exp %x : f32
      kernel.yield %power : f32
    }
    ```
  }];
  let results = (outs Kernel_Array:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `->` qualified(type($result)) attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    Value getYielded() { return getBody()->getTerminator()->getOperand(0); }
  }];
  let hasRegionVerifier = 1;
}

def Kernel_TensorOrArray : AnyTypeOf<[AnyRankedTensor, Kernel_Array]>;

def Kernel_RoutineOp
    : Kernel_Op<"routine", [AttrSizedOperandSegments, SingleBlock]> {
  let summary = "A kernel that writes its results where it likes";
  let description = [{
    Runs the body for each point within `[outer, steps, inner]`. Points that
    differ only in their step run in order. Any others may run at once, and must
    not touch the same element. `cost` estimates the operations of one point.

    After the indices, the body gets a flat memref for each result, of `counts`
    elements, in which a bool is a byte. The first results start with the
    elements of `inits`, and take over their memory where nothing else needs
    it. All other elements start undefined. The body makes no checks, and stays
    in bounds whatever it reads.

    With `host`, the routine runs on the CPU in a Vulkan module too. In the
    linalg phase, tensors stand for the arrays.

    ```mlir
    %y = kernel.routine [%c1, %m, %c1] cost %c1 counts [%n]
        from (%x : !kernel.array<?xf32>) -> !kernel.array<?xf32> {
    ^bb0(%outer: index, %step: index, %inner: index, %out: memref<?xf32>):
      memref.store %zero, %out[%step] : memref<?xf32>
      kernel.yield
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$extents, Index:$cost,
                       Variadic<Index>:$counts,
                       Variadic<Kernel_TensorOrArray>:$inits, UnitAttr:$host);
  let results =
      (outs Res<Variadic<Kernel_TensorOrArray>, "", [MemAlloc]>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`host` $host^)? ` ` `[` $extents `]` `cost` $cost `counts` ` ` `[` $counts `]`
    (`from` ` ` `(` $inits^ `:` type($inits) `)`)? `->` type($results)
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    static constexpr unsigned rank = 3;
    Block::BlockArgListType getMemories() {
      return getBody()->getArguments().drop_front(rank);
    }
  }];
  let hasRegionVerifier = 1;
}

def Kernel_YieldOp : Kernel_Op<"yield",
    [Pure, Terminator,
     ParentOneOf<["GenerateOp", "ReduceOp", "RoutineOp", "RowOp"]>]> {
  let summary = "Ends the body of a kernel, a reduction, a routine or a row";
  let arguments = (ins Optional<Kernel_Scalar>:$value);
  let assemblyFormat = "($value^ `:` type($value))? attr-dict";
}

def Kernel_LoadOp : Kernel_Op<"load",
    [NoMemoryEffect, SameVariadicOperandSize,
     Kernel_ElementOf<"array", "result">]> {
  let summary = "Reads one element, in a kernel or on the host";
  let description = [{
    Views `array` as having the shape `sizes`. The indices must be in bounds.
  }];
  let arguments = (ins Kernel_Array:$array, Variadic<Index>:$indices,
                       Variadic<Index>:$sizes);
  let results = (outs Kernel_Scalar:$result);
  let assemblyFormat = [{
    $array `[` $indices `]` `in` ` ` `[` $sizes `]` attr-dict `:`
    qualified(type($array))
  }];
  let builders = [OpBuilder<
      (ins "Value":$array, "ValueRange":$indices, "ValueRange":$sizes), [{
    build($_builder, $_state, getElementType(array), array, indices, sizes);
  }]>];
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def Kernel_ConstantOp : Kernel_Op<"constant", [Pure]> {
  let summary = "An array from the module's weights";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Kernel_Array:$result);
  let assemblyFormat = "$value attr-dict `->` qualified(type($result))";
}

def Kernel_FromElementsOp : Kernel_Op<"from_elements", [Pure]> {
  let summary = "An array of host scalars";
  let arguments = (ins Variadic<Kernel_Scalar>:$elements, UnitAttr:$stack);
  let results = (outs Kernel_Array:$result);
  let assemblyFormat = [{
    (`stack` $stack^)? $elements attr-dict `:`
    functional-type($elements, $result)
  }];
  let hasVerifier = 1;
}

def Kernel_CastOp : Kernel_Op<"cast", [Pure]> {
  let summary = "The same array, with its count made known or forgotten";
  let arguments = (ins Kernel_Array:$input);
  let results = (outs Kernel_Array:$result);
  let assemblyFormat = [{
    $input attr-dict `:` qualified(type($input)) `to` qualified(type($result))
  }];
}

def Kernel_CheckOp : Kernel_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call unless a condition holds";
  let description = [{
    Each `{}` in the message stands for the next value, and the location names
    the node. On the host a failure ends the call at once. On a device it is
    noticed at the next wait, so later kernels must stay in bounds regardless.
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<I64>:$values);
  let assemblyFormat = "$condition `,` $message (`(` $values^ `)`)? attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Kernel_DrawOp : Kernel_Op<"draw", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Advances a random stream of the loaded module, as `tg.draw`";
  let arguments = (ins I64:$count, StrAttr:$stream);
  let results = (outs I64:$first, I64:$seed);
  let assemblyFormat = "$count `from` $stream attr-dict";
}

include "graft/Kernels/IR/HostOps.td"
include "graft/Kernels/IR/ListOps.td"

#endif // GRAFT_KERNELS_IR_KERNELOPS_TD
