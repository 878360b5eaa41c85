#include "graft/Target/Host/Program.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Kernels/IR/EntryAttrs.h"
#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/Storage.h"
#include "graft/Support/Text.h"
#include "graft/Target/Passes.h"
#include "graft/abi.h"
#include "graft/module_format.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace mlir::graft {
namespace {

/// Writes the structs of abi.h. Their fields are all eight bytes wide, so an
/// array of structs is just their fields one after another.
class TableWriter {
public:
  using Fields = SmallVector<llvm::Constant *>;

  TableWriter(llvm::Module &code,
              ArrayRef<OwningOpRef<tg::VariableOp>> variables)
      : code(code) {
    for (auto [position, variable] : llvm::enumerate(variables))
      variableNumbers[variable.get().getNameAttr()] =
          static_cast<int64_t>(position);
  }

  llvm::Constant *number(int64_t value) const {
    return llvm::ConstantInt::getSigned(
        llvm::Type::getInt64Ty(code.getContext()), value);
  }

  llvm::GlobalVariable *define(llvm::Constant *value) const {
    // The module owns the globals that name it as their parent.
    auto *global =
        new llvm::GlobalVariable(code, value->getType(), /*isConstant=*/true,
                                 llvm::GlobalValue::PrivateLinkage, value);
    global->setAlignment(llvm::Align(alignof(int64_t)));
    return global;
  }

  llvm::Constant *text(StringRef value) const {
    return define(llvm::ConstantDataArray::getString(code.getContext(), value));
  }

  llvm::GlobalVariable *table(const Fields &fields) const {
    return define(llvm::ConstantStruct::getAnon(code.getContext(), fields));
  }

  llvm::Constant *sizes(ShapedType type) const {
    Fields fields;
    for (int64_t size : type.getShape())
      fields.push_back(number(ShapedType::isDynamic(size) ? -1 : size));
    return table(fields);
  }

  Fields port(StringRef name, ShapedType type) const {
    return {text(name), text(getNumPyName(type.getElementType())),
            number(type.getRank()), sizes(type)};
  }

  /// A count and a table of the ports that are not among the last `hidden`.
  Fields ports(ArrayAttr names, ArrayRef<Type> types, size_t hidden) const {
    Fields fields;
    types = types.drop_back(hidden);
    for (auto [name, type] :
         llvm::zip(names.getAsValueRange<StringAttr>(), types))
      fields.append(port(name, cast<ShapedType>(type)));
    return {number(std::ssize(types)), table(fields)};
  }

  /// A count and a table of the numbers of the variables called `names`.
  Fields variables(ArrayRef<Attribute> names) const {
    Fields fields;
    for (Attribute name : names)
      fields.push_back(number(variableNumbers.at(name)));
    return {number(std::ssize(names)), table(fields)};
  }

  Fields describe(LLVM::LLVMFuncOp entry) const {
    auto type = cast<FunctionType>(
        entry->getAttrOfType<TypeAttr>(signatureAttrName).getValue());
    auto getList = [&](StringRef name) {
      auto list = entry->getAttrOfType<ArrayAttr>(name);
      return list ? list.getValue() : ArrayRef<Attribute>();
    };
    ArrayRef<Attribute> reads = getList(readsAttrName),
                        writes = getList(writesAttrName);
    Fields fields = {text(entry->getAttrOfType<StringAttr>(entryNameAttrName)),
                     code.getFunction(entry.getName())};
    fields.append(ports(entry->getAttrOfType<ArrayAttr>(inputNamesAttrName),
                        type.getInputs(), reads.size()));
    fields.append(ports(entry->getAttrOfType<ArrayAttr>(resultNamesAttrName),
                        type.getResults(), writes.size()));
    fields.append(variables(reads));
    fields.append(variables(writes));
    return fields;
  }

  /// `feature` is a `tg.feature` with the number of its input.
  Fields describe(DictionaryAttr feature, int64_t function) const {
    auto getNumber = [&](StringRef name) {
      return number(feature.getAs<IntegerAttr>(name).getInt());
    };
    auto fill = feature.getAs<DenseArrayAttr>("fill");
    return {number(function),
            text(feature.getAs<StringAttr>("key")),
            text(feature.getAs<StringAttr>("layout")),
            getNumber("input"),
            getNumber("batch_size"),
            number(fill ? fill.size() : 0),
            fill ? define(llvm::ConstantDataArray::get(code.getContext(),
                                                       fill.getRawData()))
                 : number(0)};
  }

  Fields describe(tg::VariableOp variable, const Weight &initial) const {
    Fields fields =
        port(variable.getName(), cast<ShapedType>(variable.getType()));
    fields.append({sizes(initial.value.getShapedType()), number(initial.offset),
                   number(initial.bytes)});
    return fields;
  }

  Fields describe(kernel::ShaderOp shader) const {
    ArrayRef<int32_t> words = shader.getCode().value_or(ArrayRef<int32_t>());
    std::optional<StringRef> format = shader.getErrorFormat();
    return {text(tg::getNodeName(shader.getLoc())),
            define(llvm::ConstantDataArray::get(code.getContext(), words)),
            number(std::ssize(words) * static_cast<int64_t>(sizeof(int32_t))),
            number(shader.getWorkgroupSizeAttr().getInt()),
            number(shader.getSharedBytesAttr().getInt()),
            number(shader.getBufferCountAttr().getInt()),
            number(shader.getWrittenCountAttr().getInt()),
            number(shader.getWordCountAttr().getInt()),
            format ? text(*format) : number(0)};
  }

private:
  llvm::Module &code;
  DenseMap<Attribute, int64_t> variableNumbers;
};

SmallVector<Weight> layOutWeights(ArrayRef<ElementsAttr> values) {
  SmallVector<Weight> weights;
  int64_t end = 0;
  for (ElementsAttr value : values) {
    auto offset =
        static_cast<int64_t>(llvm::alignTo(end, GRAFT_SECTION_ALIGNMENT));
    int64_t bytes =
        value.getNumElements() * getStorageBytes(value.getElementType());
    weights.push_back({value, offset, bytes});
    end = offset + bytes;
  }
  return weights;
}

/// Takes out of `module` the ops that become tables and not code.
template <typename Op>
SmallVector<OwningOpRef<Op>> takeOps(ModuleOp module) {
  SmallVector<OwningOpRef<Op>> ops;
  for (Op op : llvm::make_early_inc_range(module.getOps<Op>())) {
    op->remove();
    ops.emplace_back(op);
  }
  return ops;
}

} // namespace

FailureOr<Program> translateProgram(ModuleOp module,
                                    llvm::LLVMContext &context) {
  auto shaders = takeOps<kernel::ShaderOp>(module);
  auto variables = takeOps<tg::VariableOp>(module);
  auto weights =
      llvm::to_vector(module->getAttrOfType<ArrayAttr>(constantsAttrName)
                          .getAsRange<ElementsAttr>());
  int64_t constantCount = std::ssize(weights);
  for (const OwningOpRef<tg::VariableOp> &variable : variables)
    weights.push_back(variable.get().getInitialValue());
  Program program{translateModuleToLLVMIR(module, context, "graft"),
                  layOutWeights(weights)};
  if (!program.code)
    return failure();
  for (llvm::Function &function : *program.code)
    if (!function.isDeclaration())
      function.setLinkage(llvm::GlobalValue::InternalLinkage);

  TableWriter writer(*program.code, variables);
  TableWriter::Fields functions, constants, shaderFields, variableFields,
      features;
  int64_t functionCount = 0, featureCount = 0;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!function->hasAttr(entryNameAttrName))
      continue;
    functions.append(writer.describe(function));
    if (auto list = function->getAttrOfType<ArrayAttr>(featuresAttrName)) {
      for (auto feature : list.getAsRange<DictionaryAttr>())
        features.append(writer.describe(feature, functionCount));
      featureCount += std::ssize(list);
    }
    ++functionCount;
  }
  for (const Weight &weight :
       ArrayRef(program.weights).take_front(constantCount))
    constants.append(
        {writer.number(weight.offset), writer.number(weight.bytes)});
  for (const OwningOpRef<kernel::ShaderOp> &shader : shaders)
    shaderFields.append(writer.describe(*shader));
  for (auto [variable, initial] : llvm::zip_equal(
           variables, llvm::drop_begin(program.weights, constantCount)))
    variableFields.append(writer.describe(*variable, initial));

  llvm::GlobalVariable *root = writer.table(
      {writer.number(GRAFT_ABI_VERSION), writer.number(functionCount),
       writer.table(functions), writer.number(constantCount),
       writer.table(constants), writer.number(std::ssize(shaders)),
       writer.table(shaderFields), writer.number(std::ssize(variables)),
       writer.table(variableFields), writer.number(featureCount),
       writer.table(features)});
  root->setName(GRAFT_PROGRAM_SYMBOL);
  root->setLinkage(llvm::GlobalValue::ExternalLinkage);
  root->setDSOLocal(false);
  return program;
}

} // namespace mlir::graft
