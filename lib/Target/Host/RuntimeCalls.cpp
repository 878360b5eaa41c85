#include "RuntimeCalls.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Support/Storage.h"
#include "graft/Target/Host/Memory.h"
#include "graft/abi.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/xxhash.h"

#include <cstddef>

namespace mlir::graft {
namespace {

using namespace kernel;

/// Thousands of weights that are all live from the start would swamp LLVM's
/// register allocator.
void sinkConstants(Block &entry) {
  DenseSet<Operation *> placed;
  for (Operation &user : entry)
    user.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (auto constant = operand.getDefiningOp<ConstantOp>();
            constant && constant->getBlock() == &entry &&
            placed.insert(constant).second)
          constant->moveBefore(&user);
    });
}

class EntryLowering {
public:
  EntryLowering(func::FuncOp function, ModuleTables &tables)
      : function(function), tables(tables), b(function),
        pointer(getPointerType(b)), i64(b.getI64Type()) {}

  void run() {
    sinkConstants(function.front());
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) { ops.push_back(op); });
    rewriteArguments();
    for (Operation *op : ops) {
      b.setLoc(op->getLoc());
      b.setInsertionPoint(op);
      TypeSwitch<Operation *>(op)
          .Case<AllocOp, CastOp, ClaimOp, ConstantOp, FetchOp, FromElementsOp,
                LoadOp, ReadOp>([&](auto typed) { replace(op, lower(typed)); })
          .Case<CheckOp, DispatchOp, DrawOp, ReleaseOp, RetainOp, RunOp,
                UseListOp, func::ReturnOp>([&](auto typed) {
            lower(typed);
            op->erase();
          })
          .Case([&](scf::WhileOp loop) { pollCancellation(loop); });
    }
  }

private:
  Value convertType(Value value, Type type) {
    if (value.getType() == type)
      return value;
    return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  }

  /// The value as LLVM takes it: a GraftBuffer* for an array.
  Value toNative(Value value) {
    if (value.getType().isIndex())
      return b.toI64(value);
    return isArray(value) ? convertType(value, pointer) : value;
  }

  Value fromNative(Value value, Type type) {
    return type.isIndex() ? b.toIndex(value) : convertType(value, type);
  }

  void replace(Operation *op, Value native) {
    op->getResult(0).replaceAllUsesWith(
        fromNative(native, op->getResult(0).getType()));
    op->erase();
  }

  Value getField(Value object, size_t offset) {
    return getAddress(b, object, b.getI8Type(),
                      b.index(static_cast<int64_t>(offset)));
  }

  Value loadField(Type type, Value object, size_t offset) {
    return LLVM::LoadOp::create(b, type, getField(object, offset));
  }

  Value getData(Value buffer) {
    return loadField(pointer, toNative(buffer), offsetof(GraftBuffer, data));
  }

  Value isNull(Value address) {
    return LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, address,
                                LLVM::ZeroOp::create(b, pointer));
  }

  /// Calls the service at `offset` in GraftServices.
  Value callService(size_t offset, Type result, ValueRange arguments) {
    Values operands{loadField(pointer, services, offset), context};
    for (Value argument : arguments)
      operands.push_back(toNative(argument));
    auto type = LLVM::LLVMFunctionType::get(
        result ? result : LLVM::LLVMVoidType::get(b.getContext()),
        llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
    return LLVM::CallOp::create(b, type, operands).getResult();
  }

  void returnUnless(Value condition) { cf::AssertOp::create(b, condition, ""); }

  /// Copies `values`, all of type `element`, into the frame for the next call.
  /// Calls share the room, or a long program's frame would outgrow the stack.
  Value spill(Type element, ValueRange values) {
    Value &data = callRooms[{element, values.size()}];
    if (!data)
      data = allocateInFrame(b, element, std::ssize(values));
    storeAll(data, values);
    return data;
  }

  void storeAll(Value data, ValueRange values) {
    for (auto [position, value] : llvm::enumerate(values))
      storeElement(b, toNative(value), data,
                   b.index(static_cast<int64_t>(position)));
  }

  Value getString(StringRef text) {
    std::string terminated = text.str() + '\0';
    StringAttr bytes = b.getStringAttr(terminated);
    StringAttr &name = tables.strings[bytes];
    if (!name) {
      OpBuilder detached(b.getContext());
      name = tables.symbols.insert(LLVM::GlobalOp::create(
          detached, b.getLoc(),
          LLVM::LLVMArrayType::get(b.getI8Type(), terminated.size()),
          /*isConstant=*/true, LLVM::Linkage::Private,
          "text" + std::to_string(tables.strings.size()), bytes));
    }
    return LLVM::AddressOfOp::create(b, pointer, name);
  }

  Value getNodeName() { return getString(tg::getNodeName(b.getLoc())); }

  bool mayBeOnDevice(Value input) const {
    auto type = dyn_cast<ArrayType>(input.getType());
    if (!type || !tables.hasShaders)
      return false;
    return !type.hasStaticCount() ||
           type.getCount() >
               GRAFT_MAX_SMALL_BYTES / getStorageBytes(getElementType(input));
  }

  void rewriteArguments() {
    Block &entry = function.front();
    unsigned count = entry.getNumArguments();
    auto add = [&] { return entry.addArgument(pointer, b.getLoc()); };
    context = add();
    Value inputs = add(), inputSizes = add();
    results = add();
    resultSizes = add();

    b.setInsertionPointToStart(&entry);
    services = loadField(pointer, context, offsetof(GraftContext, services));
    int64_t nextArray = 0, nextSize = 0;
    for (Value argument : entry.getArguments().take_front(count)) {
      Value native = isArray(argument)
                         ? loadElement(b, inputs, pointer, b.index(nextArray++))
                         : loadElement(b, inputSizes, i64, b.index(nextSize++));
      Value input = fromNative(native, argument.getType());
      if (mayBeOnDevice(input))
        deviceInputs.insert(input);
      argument.replaceAllUsesWith(input);
    }
    entry.eraseArguments(0, count);
    function.setType(b.getFunctionType(entry.getArgumentTypes(), i64));
  }

  void lower(func::ReturnOp op) {
    size_t arrays = llvm::count_if(op.getOperands(), isArray);
    storeAll(results, op.getOperands().take_front(arrays));
    storeAll(resultSizes, op.getOperands().drop_front(arrays));
    func::ReturnOp::create(b, Value(b.integer(i64, 0)));
  }

  void pollCancellation(scf::WhileOp loop) {
    b.setInsertionPoint(loop.getYieldOp());
    Value flag = loadField(pointer, context, offsetof(GraftContext, cancelled));
    auto cancelled = LLVM::LoadOp::create(b, i64, flag, alignof(int64_t));
    cancelled.setOrdering(LLVM::AtomicOrdering::monotonic);
    returnUnless(b(cancelled).equals(0));
  }

  /// The product of `sizes` and `elementBytes`, or INT64_MAX if it is more.
  Value countBytes(ValueRange sizes, int64_t elementBytes) {
    Int bytes = b.integer(i64, elementBytes);
    for (Value size : sizes) {
      Values product;
      b.createOrFold<arith::MulUIExtendedOp>(product, bytes, b.toI64(size));
      bytes = b(b.select(b(product[1]).equals(0) & (b(product[0]) >= 0),
                         product[0], bytes.like(INT64_MAX)));
    }
    return bytes;
  }

  Value askForBuffer(size_t service, ValueRange arguments) {
    Value buffer = callService(service, pointer, arguments);
    returnUnless(b(isNull(buffer)).equals(0));
    return buffer;
  }

  Value allocate(Memory memory, Type element, ValueRange sizes) {
    if (memory == Memory::stack) {
      // Only `data` is ever read, as references to it are not counted.
      static_assert(offsetof(GraftBuffer, data) == 0);
      Value buffer = allocateInFrame(b, pointer, 1);
      storeAll(buffer, allocateInFrame(b, getStorageType(element),
                                       getConstantProduct(sizes).value_or(0)));
      return buffer;
    }
    return askForBuffer(memory == Memory::host
                            ? offsetof(GraftServices, allocate)
                            : offsetof(GraftServices, allocate_on_device),
                        countBytes(sizes, getStorageBytes(element)));
  }

  Value lower(ClaimOp op) {
    return askForBuffer(
        op.getMemory() == Memory::host
            ? offsetof(GraftServices, claim)
            : offsetof(GraftServices, claim_on_device),
        {op.getArray(),
         countBytes(op.getCount(), getStorageBytes(getElementType(op)))});
  }

  Value lower(FetchOp op) {
    return askForBuffer(offsetof(GraftServices, fetch), op.getArray());
  }

  Value lower(AllocOp op) {
    return allocate(op.getMemory(), getElementType(op), op.getSizes());
  }

  Value lower(CastOp op) { return toNative(op.getInput()); }

  Value lower(ConstantOp op) {
    auto entry =
        tables.constants.insert({op.getValue(), tables.constants.size()});
    Value table =
        loadField(pointer, context, offsetof(GraftContext, constants));
    return loadElement(b, table, pointer, b.index(entry.first->second));
  }

  Value lower(FromElementsOp op) {
    Value count = b.index(std::ssize(op.getElements()));
    Value buffer = allocate(op.getStack() ? Memory::stack : Memory::host,
                            getElementType(op), count);
    storeAll(getData(buffer), op.getElements());
    return buffer;
  }

  Value lower(LoadOp op) {
    Value offset = b.linearize(op.getIndices(), op.getSizes());
    if (deviceInputs.contains(op.getArray()))
      return read(op.getArray(), op.getType(), offset);
    return loadElement(b, getData(op.getArray()), op.getType(), offset);
  }

  Value lower(ReadOp op) {
    return read(op.getArray(), op.getType(), op.getOffset());
  }

  Value read(Value array, Type element, Value offset) {
    Value data = getData(array);
    auto fromDevice = [&] {
      Value copy = allocateInFrame(b, getStorageType(element), 1);
      Int bytes = b.index(getStorageBytes(element));
      returnUnless(b(callService(offsetof(GraftServices, read), i64,
                                 {array, bytes * offset, bytes, copy}))
                       .equals(0));
      return Values{loadElement(b, copy, element, b.index(0))};
    };
    auto fromHost = [&] {
      return Values{loadElement(b, data, element, offset)};
    };
    return b.branch(isNull(data), fromDevice, fromHost).front();
  }

  void lower(RetainOp op) {
    Value count =
        getField(toNative(op.getArray()), offsetof(GraftBuffer, references));
    LLVM::StoreOp::create(b, b(LLVM::LoadOp::create(b, i64, count)) + 1, count);
  }

  void lower(ReleaseOp op) {
    callService(offsetof(GraftServices, release), {}, op.getArray());
  }

  void lower(CheckOp op) {
    b.when(b(op.getCondition()).equals(0), [&] {
      callService(offsetof(GraftServices, fail), {},
                  {getNodeName(), getString(op.getMessage()),
                   spill(i64, op.getValues())});
      returnUnless(b.boolean(false));
    });
  }

  void lower(DispatchOp op) {
    Value status = callService(
        offsetof(GraftServices, dispatch), i64,
        {getNodeName(), b.integer(i64, static_cast<int64_t>(op.getShader())),
         spill(pointer, op.getBuffers()), spill(b.getI32Type(), op.getWords()),
         op.getInvocations(), op.getWork()});
    returnUnless(b(status).equals(0));
  }

  void lower(DrawOp op) {
    auto stream = static_cast<int64_t>(llvm::xxh3_64bits(op.getStream()));
    Value drawn = allocateInFrame(b, i64, 2);
    Value status = callService(offsetof(GraftServices, draw), i64,
                               {b.integer(i64, stream), op.getCount(), drawn});
    returnUnless(b(status).equals(0));
    op.getFirst().replaceAllUsesWith(loadElement(b, drawn, i64, b.index(0)));
    op.getSeed().replaceAllUsesWith(loadElement(b, drawn, i64, b.index(1)));
  }

  void lower(UseListOp op) {
    int64_t arrays = llvm::count_if(op.getResults(), isArray);
    Value buffers = allocateInFrame(b, pointer, arrays);
    Value words = allocateInFrame(b, i64, op.getNumResults() - arrays);
    Value status = callService(
        offsetof(GraftServices, use_list), i64,
        {b.integer(i64, static_cast<int64_t>(op.getOperationKind())),
         getNodeName(), spill(pointer, op.getBuffers()),
         spill(i64, op.getWords()), buffers, words});
    returnUnless(b(status).equals(0));
    for (OpResult result : op.getResults()) {
      int64_t number = result.getResultNumber();
      Value native = number < arrays
                         ? loadElement(b, buffers, pointer, b.index(number))
                         : loadElement(b, words, i64, b.index(number - arrays));
      result.replaceAllUsesWith(fromNative(native, result.getType()));
    }
  }

  /// Builds the GraftTask that unpacks a `record` and calls `callee`.
  func::FuncOp buildTask(func::FuncOp callee, LLVM::LLVMStructType record) {
    OpBuilder::InsertionGuard guard(b);
    b.clearInsertionPoint();
    auto task =
        func::FuncOp::create(b, (callee.getName() + "_task").str(),
                             b.getFunctionType({pointer, i64, i64}, {}));
    task.setPrivate();
    tables.symbols.insert(task);
    b.setInsertionPointToEnd(task.addEntryBlock());
    Value packed = LLVM::LoadOp::create(b, record, task.getArgument(0));
    Values arguments;
    for (int64_t field = 0; field < std::ssize(record.getBody()); ++field)
      arguments.push_back(LLVM::ExtractValueOp::create(b, packed, field));
    llvm::append_range(arguments, task.getArguments().drop_front());
    for (auto [argument, type] :
         llvm::zip_equal(arguments, callee.getArgumentTypes()))
      argument = fromNative(argument, type);
    func::CallOp::create(b, callee, arguments);
    func::ReturnOp::create(b);
    return task;
  }

  void lower(RunOp op) {
    auto callee = tables.symbols.lookup<func::FuncOp>(op.getCallee());
    Values arguments;
    for (Value argument : op.getArguments())
      arguments.push_back(isArray(argument) ? getData(argument) : argument);

    // A direct call lets LLVM inline a small kernel into its loop.
    if (!op.getCounted() &&
        getConstant(b(op.getCount()) > op.getGrain()) == 0) {
      arguments.append({b.index(0), op.getCount()});
      func::CallOp::create(b, callee, arguments);
      return;
    }

    for (Value &argument : arguments)
      argument = toNative(argument);
    auto record = LLVM::LLVMStructType::getLiteral(
        b.getContext(), llvm::to_vector(ValueRange(arguments).getTypes()));
    Value packed = LLVM::PoisonOp::create(b, record);
    for (auto [field, argument] : llvm::enumerate(arguments))
      packed = LLVM::InsertValueOp::create(b, packed, argument,
                                           static_cast<int64_t>(field));
    func::FuncOp &task = tables.tasks[callee];
    if (!task)
      task = buildTask(callee, record);
    Value address = convertType(
        func::ConstantOp::create(b, task.getFunctionType(), task.getName()),
        pointer);
    callService(offsetof(GraftServices, parallel_for), {},
                {getNodeName(), address, spill(record, packed), op.getCount(),
                 op.getGrain()});
  }

  func::FuncOp function;
  ModuleTables &tables;
  ScalarBuilder b;
  Type pointer, i64;
  Value context, services, results, resultSizes;
  DenseMap<std::pair<Type, size_t>, Value> callRooms;
  /// The inputs that an earlier call may have left on the device alone.
  DenseSet<Value> deviceInputs;
};

} // namespace

void lowerToRuntimeCalls(func::FuncOp function, ModuleTables &tables) {
  EntryLowering(function, tables).run();
}

} // namespace mlir::graft
