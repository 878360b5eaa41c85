// RUN: graft-compile %s --emit=linalg | FileCheck %s --check-prefix=LINALG
// RUN: graft-compile %s --emit=kernels --cpu=x86-64-v3 | FileCheck %s --check-prefix=KERNELS
// RUN: graft-compile %s --emit=llvm --cpu=x86-64-v3 | FileCheck %s --check-prefix=LLVM
// RUN: graft-compile %s --emit=asm --cpu=x86-64-v3 | FileCheck %s --check-prefix=AVX2
// RUN: graft-compile %s --emit=asm --cpu=x86-64-v4 | FileCheck %s --check-prefix=AVX512
// RUN: graft-compile %s --emit=asm --cpu=x86-64 | FileCheck %s --check-prefix=SSE
// RUN: graft-compile %s --emit=asm --triple=aarch64-linux-gnu | FileCheck %s --check-prefix=NEON
// RUN: not graft-compile %s --triple=arm64-apple-darwin -o %t.graft 2>&1 | FileCheck %s --check-prefix=NO-TRIPLE
// RUN: not graft-compile %s --triple=aarch64 --cpu=native -o %t.graft 2>&1 | FileCheck %s --check-prefix=NOT-NATIVE
// RUN: graft-compile %s --emit=spirv --target=vulkan > %t.spvasm
// RUN: FileCheck %s --check-prefix=SPIRV < %t.spvasm
// RUN: sed '/^; shader1 /,$d' %t.spvasm | spirv-as --target-env spv1.3 - -o %t.spv
// RUN: spirv-val --target-env vulkan1.2 %t.spv
// RUN: graft-compile %s --report --cpu=x86-64-v3 -o %t.graft 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: not graft-compile %s --emit=spirv 2>&1 | FileCheck %s --check-prefix=NO-SPIRV
// RUN: not graft-compile %s --cpu=i386 -o %t.graft 2>&1 | FileCheck %s --check-prefix=NO-CPU

// LINALG-COUNT-2: linalg.generic
// KERNELS: kernel.generate
// KERNELS-NOT: kernel.generate
// LLVM: @graft_program = {{.*}}constant
// LLVM: <8 x float> @llvm.fmuladd
// AVX2: vfmadd{{.*}}ymm
// AVX512: vfmadd{{.*}}zmm
// SSE: mulps{{.*}}xmm
// NEON: fmla v{{.*}}.4s
// NO-TRIPLE: cannot compile for 'arm64-apple-darwin'
// NOT-NATIVE: 'native' is not a 64-bit aarch64 CPU that LLVM knows
// SPIRV: ; shader0 computes "dense"
// SPIRV: OpExecutionMode {{.*}} SignedZeroInfNanPreserve 32
// SPIRV: PushConstant
// REPORT: cpu once ? map ?x16, add over 8 dense
// REPORT: kernels: 1;
// NO-SPIRV: --emit=spirv needs --target=vulkan
// NO-CPU: 'i386' is not a 64-bit x86_64 CPU that LLVM knows
func.func @main(%x: tensor<?x8xf32>, %w: tensor<8x16xf32>) -> tensor<?x16xf32> {
  %p = tg.matmul %x, %w : tensor<?x8xf32>, tensor<8x16xf32> -> tensor<?x16xf32> loc("dense")
  %y = tg.tanh %p : tensor<?x16xf32> loc("activation")
  return %y : tensor<?x16xf32>
}
