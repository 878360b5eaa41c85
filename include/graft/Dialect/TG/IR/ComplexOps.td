#ifndef GRAFT_DIALECT_TG_IR_COMPLEXOPS_TD
#define GRAFT_DIALECT_TG_IR_COMPLEXOPS_TD

include "graft/Dialect/TG/IR/ElementwiseOps.td"

def TG_ComplexTensor : TG_TensorOf<TG_Complexes, "complex numbers">;
def TG_PartTensor : TG_TensorOf<[F32, F64], "f32 or f64">;

def TG_ComplexOp : TG_InferredOp<"complex", [
    TG_Elementwise, SameOperandsElementType]> {
  let summary = "Complex numbers from their real and imaginary parts";
  let description = [{
    The parts broadcast.

    ```mlir
    %z = tg.complex %x, %y : tensor<4xf32>, tensor<f32> -> tensor<4xcomplex<f32>>
    ```
  }];
  let arguments = (ins TG_PartTensor:$real, TG_PartTensor:$imag);
  let results = (outs TG_ComplexTensor:$result);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
  let hasVerifier = 0;
}

class TG_PartOp<string mnemonic, string meaning>
    : TG_InferredOp<mnemonic, [TG_Elementwise]> {
  let summary = meaning;
  let arguments = (ins TG_ComplexTensor:$input);
  let results = (outs TG_PartTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 0;
}

def TG_RealOp : TG_PartOp<"real", "The real part"> {
  let description = [{
    ```mlir
    %x = tg.real %z : tensor<4xcomplex<f32>> -> tensor<4xf32>
    ```
  }];
}
def TG_ImagOp : TG_PartOp<"imag", "The imaginary part">;

def TG_FFTOp : TG_InferredOp<"fft"> {
  let summary = "The discrete Fourier transform along one axis";
  let description = [{
    Along an axis of any size `n`, in O(n log n) time:

        result[k] = sum of input[j] * exp(-2 pi i j k / n)

    The input may be real. The inverse is `conj(fft(conj(x))) / n`.

    - (C1) `0 <= axis < rank(input)`.

    ```mlir
    %y = tg.fft %x along 1 : tensor<?x400xf32> -> tensor<?x400xcomplex<f32>>
    ```
  }];
  let arguments = (ins
      TG_TensorOf<[F32, F64] # TG_Complexes, "f32, f64 or complex numbers">:$input,
      TG_IntAttr:$axis);
  let results = (outs TG_ComplexTensor:$result);
  let assemblyFormat = [{
    $input `along` $axis attr-dict `:` type($input) `->` type($result)
  }];
}

#endif // GRAFT_DIALECT_TG_IR_COMPLEXOPS_TD
