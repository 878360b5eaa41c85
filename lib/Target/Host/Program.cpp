#include "graft/Target/Host/Program.h"

#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/Storage.h"
#include "graft/Target/Passes.h"
#include "graft/abi.h"
#include "graft/module_format.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace mlir::graft {
namespace {

std::string getNumPyName(Type element) {
  if (element.isInteger(1))
    return "bool";
  if (element.isBF16())
    return "bfloat16";
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType().isF32() ? "complex64" : "complex128";
  StringRef kind = element.isUnsignedInteger() ? "uint" : "int";
  return (isa<FloatType>(element) ? "float" : kind).str() +
         std::to_string(element.getIntOrFloatBitWidth());
}

/// Writes the structs of abi.h. Their fields are all eight bytes wide, so an
/// array of structs is just their fields one after another.
class TableWriter {
public:
  using Fields = SmallVector<llvm::Constant *>;

  explicit TableWriter(llvm::Module &code) : code(code) {}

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

  llvm::Constant *ports(ArrayAttr names, TypeRange types) const {
    Fields fields;
    for (auto [name, type] :
         llvm::zip_equal(names.getAsValueRange<StringAttr>(), types)) {
      auto tensor = cast<RankedTensorType>(type);
      Fields sizes;
      for (int64_t size : tensor.getShape())
        sizes.push_back(number(ShapedType::isDynamic(size) ? -1 : size));
      fields.append({text(name), text(getNumPyName(tensor.getElementType())),
                     number(tensor.getRank()), table(sizes)});
    }
    return table(fields);
  }

  Fields describe(LLVM::LLVMFuncOp entry) const {
    auto type = cast<FunctionType>(
        entry->getAttrOfType<TypeAttr>(signatureAttrName).getValue());
    return {text(entry->getAttrOfType<StringAttr>(entryNameAttrName)),
            code.getFunction(entry.getName()),
            number(type.getNumInputs()),
            ports(entry->getAttrOfType<ArrayAttr>(inputNamesAttrName),
                  type.getInputs()),
            number(type.getNumResults()),
            ports(entry->getAttrOfType<ArrayAttr>(resultNamesAttrName),
                  type.getResults())};
  }

  Fields describe(kernel::ShaderOp shader) const {
    ArrayRef<int32_t> words = shader.getCode().value_or(ArrayRef<int32_t>());
    std::optional<StringRef> format = shader.getErrorFormat();
    return {text(tg::getNodeName(shader.getLoc())),
            define(llvm::ConstantDataArray::get(code.getContext(), words)),
            number(std::ssize(words) * static_cast<int64_t>(sizeof(int32_t))),
            number(shader.getWorkgroupSizeAttr().getInt()),
            number(shader.getBufferCountAttr().getInt()),
            number(shader.getWordCountAttr().getInt()),
            format ? text(*format) : number(0)};
  }

private:
  llvm::Module &code;
};

SmallVector<Weight> layOutWeights(ArrayAttr constants) {
  SmallVector<Weight> weights;
  int64_t end = 0;
  for (auto value : constants.getAsRange<ElementsAttr>()) {
    auto offset =
        static_cast<int64_t>(llvm::alignTo(end, GRAFT_SECTION_ALIGNMENT));
    int64_t bytes =
        value.getNumElements() * getStorageBytes(value.getElementType());
    weights.push_back({value, offset, bytes});
    end = offset + bytes;
  }
  return weights;
}

} // namespace

FailureOr<Program> translateProgram(ModuleOp module,
                                    llvm::LLVMContext &context) {
  SmallVector<OwningOpRef<kernel::ShaderOp>> shaders;
  for (auto shader :
       llvm::make_early_inc_range(module.getOps<kernel::ShaderOp>())) {
    shader->remove();
    shaders.emplace_back(shader);
  }
  Program program{
      translateModuleToLLVMIR(module, context, "graft"),
      layOutWeights(module->getAttrOfType<ArrayAttr>(constantsAttrName))};
  if (!program.code)
    return failure();
  for (llvm::Function &function : *program.code)
    if (!function.isDeclaration())
      function.setLinkage(llvm::GlobalValue::InternalLinkage);

  TableWriter writer(*program.code);
  TableWriter::Fields functions, constants, shaderFields;
  int64_t functionCount = 0;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!function->hasAttr(entryNameAttrName))
      continue;
    functions.append(writer.describe(function));
    ++functionCount;
  }
  for (const Weight &weight : program.weights)
    constants.append(
        {writer.number(weight.offset), writer.number(weight.bytes)});
  for (const OwningOpRef<kernel::ShaderOp> &shader : shaders)
    shaderFields.append(writer.describe(*shader));

  llvm::GlobalVariable *root = writer.table(
      {writer.number(GRAFT_ABI_VERSION), writer.number(functionCount),
       writer.table(functions), writer.number(std::ssize(program.weights)),
       writer.table(constants), writer.number(std::ssize(shaders)),
       writer.table(shaderFields)});
  root->setName(GRAFT_PROGRAM_SYMBOL);
  root->setLinkage(llvm::GlobalValue::ExternalLinkage);
  root->setDSOLocal(false);
  return program;
}

} // namespace mlir::graft
