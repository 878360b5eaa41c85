// The floating-point mode that generated code runs in.

#ifndef GRAFT_RUNTIME_FLOATMODE_H
#define GRAFT_RUNTIME_FLOATMODE_H

#include <cstdint>

namespace graft::runtime {

/// While it lives, this thread computes as TensorFlow does: it rounds to
/// nearest, never traps, and treats subnormals as zero.
class ScopedFloatMode {
public:
  ScopedFloatMode() : saved(read()) { write(flushing); }
  ~ScopedFloatMode() { write(saved); }
  ScopedFloatMode(const ScopedFloatMode &) = delete;
  ScopedFloatMode &operator=(const ScopedFloatMode &) = delete;

private:
#if defined(__x86_64__)
  // MXCSR: flush-to-zero, all exceptions masked, denormals-are-zero.
  static constexpr uint64_t flushing = 0x8000 | 0x1f80 | 0x40;
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) {
    __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode));
  }
#elif defined(__aarch64__)
  // FPCR: FZ.
  static constexpr uint64_t flushing = 1 << 24;
  static uint64_t read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" ::"r"(mode)); }
#else
#error "Graft runs on x86-64 and AArch64"
#endif

  uint64_t saved;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_FLOATMODE_H
