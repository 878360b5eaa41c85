#ifndef GRAFT_TARGET_HOST_MACHINE_H
#define GRAFT_TARGET_HOST_MACHINE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::graft {

/// The processor that host code and CPU kernels are compiled for.
class Machine {
public:
  /// An empty `triple` is this machine's. `cpu` is "native" or one of LLVM's
  /// names, and an empty one is native, or else the architecture's baseline.
  /// What is unknown is reported at `loc`, and gives null.
  static std::unique_ptr<Machine> create(StringRef triple, StringRef cpu,
                                         Location loc);
  explicit Machine(std::unique_ptr<llvm::TargetMachine> target);
  ~Machine();

  int64_t getVectorBytes() const;
  int64_t getVectorRegisters() const;
  /// The architecture and its enabled features, with commas between.
  std::string describe() const;

  /// Makes the code check its loads and stores with AddressSanitizer.
  void sanitizeAddresses() { isSanitized = true; }

  void optimize(llvm::Module &module) const;

  enum class Format : uint8_t { Assembly, Object };
  void emit(llvm::Module &module, Format format,
            SmallVectorImpl<char> &output) const;

private:
  bool hasFeature(StringRef name) const;

  std::unique_ptr<llvm::TargetMachine> target;
  bool isSanitized = false;
};

} // namespace mlir::graft

#endif // GRAFT_TARGET_HOST_MACHINE_H
