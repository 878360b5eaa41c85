// RUN: split-file %s %t
// RUN: graft-opt %t/moves.mlir --tg-legalize-dtypes | FileCheck %s --check-prefix=DEFAULT
// RUN: graft-opt %t/moves.mlir --tg-legalize-dtypes=profile=minimal | FileCheck %s --check-prefix=MINIMAL
// RUN: graft-opt %t/moves.mlir --tg-legalize-dtypes="profile=minimal has=int16,int64" | FileCheck %s --check-prefix=HAS
// RUN: graft-opt %t/computes.mlir --tg-legalize-dtypes=lacks=int64 | FileCheck %s --check-prefix=LACKS
// RUN: not graft-opt %t/computes.mlir --tg-legalize-dtypes=lacks=float64 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not graft-opt %t/moves.mlir --tg-legalize-dtypes=profile=tiny 2>&1 | FileCheck %s --check-prefix=PROFILE
// RUN: not graft-opt %t/moves.mlir --tg-legalize-dtypes=lacks=int32 2>&1 | FileCheck %s --check-prefix=TYPE

// DEFAULT: tg.device_lacks = []
// MINIMAL: tg.device_lacks = [i8, i16, i64, f64]
// HAS: tg.device_lacks = [i8, f64]
// LACKS: tg.device_lacks = [i64]
// REFUSED: this computes in float64, which the device lacks; compile with --floatx=float32
// PROFILE: unknown profile 'tiny'; the profiles are default and minimal
// TYPE: unknown type 'int32'; a device may lack int8, int16, int64, float64

//--- moves.mlir
func.func @main(%x: tensor<?xf64>, %scalar: tensor<f64>) -> (tensor<?xf32>, tensor<f64>) {
  %narrow = tg.cast %x : tensor<?xf64> to tensor<?xf32>
  %onHost = tg.mul %scalar, %scalar : tensor<f64>
  return %narrow, %onHost : tensor<?xf32>, tensor<f64>
}

//--- computes.mlir
func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = tg.mul %x, %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
