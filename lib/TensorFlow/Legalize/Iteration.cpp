#include "Iteration.h"

namespace mlir::graft::tf {

Exprs iterate(Expr starts, Exprs state,
              function_ref<Iteration(ArrayRef<Expr>, Expr count)> step) {
  size_t size = state.size();
  Expr zero = state.front().like(0);
  for (Expr &variable : state)
    variable = variable.broadcastTo(starts.sizes());
  state.append({starts, zero});
  return starts.builder().loop(
      state,
      [&](ArrayRef<Expr> now) {
        return now[size].reduceAll(tg::Reduction::max);
      },
      [&](ArrayRef<Expr> now) {
        Expr isActive = now[size], count = now.back();
        auto [next, continues] = step(now, count);
        for (auto [updated, current] : llvm::zip(next, now))
          updated = select(isActive, updated, current);
        next.append({isActive & continues, count + 1});
        return next;
      });
}

} // namespace mlir::graft::tf
