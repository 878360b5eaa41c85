#include "LongBlocks.h"

#include "graft/Support/ScalarBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft {

/// Makes `part` take what it uses from outside, and returns those values.
static Values captureArguments(func::FuncOp part) {
  Values arguments;
  IRMapping inside;
  Block &body = part.front();
  auto b = OpBuilder::atBlockBegin(&body);
  part.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      if (part.getBody().isAncestor(value.getParentRegion()))
        continue;
      if (!inside.contains(value) && matchPattern(value, m_Constant())) {
        b.clone(*value.getDefiningOp(), inside);
      } else if (!inside.contains(value)) {
        arguments.push_back(value);
        inside.map(value, body.addArgument(value.getType(), value.getLoc()));
      }
      operand.set(inside.lookup(value));
    }
  });
  return arguments;
}

static func::FuncOp outline(ArrayRef<Operation *> run, const Twine &name,
                            SymbolTable &symbols) {
  ScalarBuilder b(run.back()->getNextNode());
  auto part =
      func::FuncOp::create(b.getLoc(), name.str(), b.getFunctionType({}, {}));
  part.setPrivate();
  // Unlike `no_inline`, this survives the conversion to the LLVM dialect.
  part->setAttr("passthrough", b.getStrArrayAttr({"noinline"}));
  symbols.insert(part);
  Block *body = part.addEntryBlock();
  for (Operation *op : run)
    op->moveBefore(body, body->end());
  Values arguments = captureArguments(part);

  auto isOutside = [&](OpOperand &use) {
    return !part->isAncestor(use.getOwner());
  };
  auto end = ScalarBuilder(b.getLoc(), body, body->end());
  Values results{end.integer(b.getI64Type(), 0)};
  for (Operation *op : run)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);
  func::ReturnOp::create(end, results);
  part.setType(b.getFunctionType(body->getArgumentTypes(),
                                 ValueRange(results).getTypes()));

  auto call = func::CallOp::create(b, part, arguments);
  cf::AssertOp::create(b, b(call.getResult(0)).equals(0), "");
  for (auto [result, returned] :
       llvm::drop_begin(llvm::zip_equal(results, call.getResults())))
    result.replaceUsesWithIf(returned, isOutside);
  return part;
}

SmallVector<func::FuncOp> splitLongBlocks(func::FuncOp entry, size_t length,
                                          SymbolTable &symbols) {
  SmallVector<Block *> blocks;
  entry.walk([&](Block *block) { blocks.push_back(block); });
  SmallVector<func::FuncOp> parts;
  for (Block *block : blocks) {
    // What is in the frame must outlive any part.
    SmallVector<Operation *> ops;
    for (Operation &op : block->without_terminator())
      if (!isa<LLVM::AllocaOp>(op) && !matchPattern(&op, m_Constant()))
        ops.push_back(&op);
    if (ops.size() < 2 * length)
      continue;
    for (ArrayRef rest(ops); rest.size() >= length;
         rest = rest.drop_front(length))
      parts.push_back(outline(rest.take_front(length),
                              entry.getName() + "_part" + Twine(parts.size()),
                              symbols));
  }
  return parts;
}

} // namespace mlir::graft
