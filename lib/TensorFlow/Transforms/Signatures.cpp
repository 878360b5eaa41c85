#include "Signatures.h"

#include "graft/TensorFlow/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::tf {

static constexpr StringRef kDefaultSignature = "serving_default";

/// The port for `name`, which is a key of `tensors` or else a tensor's name.
static Port findPort(StringRef name, DictionaryAttr tensors,
                     DictionaryAttr shapes = nullptr) {
  auto tensor = tensors ? tensors.getAs<StringAttr>(name) : nullptr;
  if (!tensor)
    return {name.str()};
  return {tensor.str(), name.str(),
          shapes ? shapes.getAs<tg::ShapeAttr>(name) : nullptr};
}

static SmallVector<std::string> getKeys(DictionaryAttr tensors) {
  return llvm::map_to_vector(
      tensors, [](NamedAttribute port) { return port.getName().str(); });
}

/// `signature` may be null.
static Request makeRequest(tg::SignatureOp signature, const Choices &choices) {
  Request request;
  request.function = signature ? signature.getKey() : StringRef(kMainFunction);
  SmallVector<std::string> inputs(choices.inputs), outputs(choices.outputs);
  DictionaryAttr inputTensors, outputTensors, shapes;
  if (signature) {
    inputTensors = signature.getInputs();
    outputTensors = signature.getOutputs();
    shapes = signature.getShapesAttr();
    for (DictionaryAttr tensors : {inputTensors, outputTensors})
      for (NamedAttribute port : tensors)
        request.keys.push_back(port.getName().getValue());
    if (outputs.empty())
      outputs = getKeys(outputTensors);
    // Other tensors than the signature's may need other inputs.
    if (llvm::all_of(outputs, [&](StringRef name) {
          return outputTensors.contains(name);
        })) {
      if (inputs.empty())
        inputs = getKeys(inputTensors);
      if (ArrayAttr nodes = signature.getRunsAttr())
        for (StringRef node : nodes.getAsValueRange<StringAttr>())
          request.effects.emplace_back(node);
    }
  }

  for (StringRef name : inputs)
    request.inputs.push_back(findPort(name, inputTensors, shapes));
  for (StringRef name : choices.grad)
    request.grad.push_back(findPort(name, inputTensors));
  for (StringRef name : outputs) {
    if (name.consume_front("^"))
      request.effects.emplace_back(name);
    else
      request.outputs.push_back(findPort(name, outputTensors));
  }
  for (StringRef option : choices.inputShapes) {
    StringRef name = option.rsplit('=').first;
    request.inputShapes.push_back(findPort(name, inputTensors).tensor +
                                  option.drop_front(name.size()).str());
  }
  return request;
}

/// One null stands for a graph that is cut by its tensors' names alone.
static FailureOr<SmallVector<tg::SignatureOp>>
chooseSignatures(ModuleOp module, const Choices &choices) {
  llvm::MapVector<StringRef, tg::SignatureOp> all;
  for (auto signature : module.getOps<tg::SignatureOp>())
    all[signature.getKey()] = signature;
  std::string list = "'" + llvm::join(all.keys(), "', '") + "'";

  SmallVector<tg::SignatureOp> chosen;
  for (const std::string &key : choices.signatures) {
    tg::SignatureOp signature = all.lookup(key);
    if (!signature)
      return emitError(module.getLoc())
             << "there is no signature '" << key << "'; the model has "
             << (all.empty()
                     ? "none, so name its tensors with --inputs and --outputs"
                     : list);
    if (llvm::is_contained(chosen, signature))
      return emitError(module.getLoc())
             << "--signature names '" << key << "' twice";
    chosen.push_back(signature);
  }
  if (chosen.empty())
    chosen.push_back(all.size() == 1 ? all.front().second
                                     : all.lookup(kDefaultSignature));
  if (!chosen.front() && !all.empty() && choices.outputs.empty())
    return emitError(module.getLoc()) << "the model has the signatures " << list
                                      << "; choose with --signature";
  return chosen;
}

/// Each signature takes the shapes that are for its own keys.
static FailureOr<std::vector<Request>>
makeRequests(ArrayRef<tg::SignatureOp> signatures, const Choices &choices,
             Location location) {
  if (signatures.size() == 1)
    return std::vector{makeRequest(signatures.front(), choices)};
  if (!choices.inputs.empty() || !choices.outputs.empty())
    return emitError(location)
           << "--inputs and --outputs are for one signature; "
              "leave them out to compile several";
  auto isFor = [](tg::SignatureOp signature, StringRef option) {
    return signature.getInputs().contains(option.rsplit('=').first);
  };
  for (StringRef option : choices.inputShapes)
    if (llvm::none_of(signatures, [&](tg::SignatureOp each) {
          return isFor(each, option);
        }))
      return emitError(location) << "--input-shape=" << option
                                 << " names no input key of these signatures";
  std::vector<Request> requests;
  for (tg::SignatureOp signature : signatures) {
    auto shapes =
        llvm::filter_to_vector(choices.inputShapes, [&](StringRef option) {
          return isFor(signature, option);
        });
    requests.push_back(
        makeRequest(signature, {{}, {}, {}, shapes, choices.grad}));
  }
  return requests;
}

FailureOr<std::vector<Request>> takeRequests(ModuleOp module,
                                             const Choices &choices) {
  FailureOr<SmallVector<tg::SignatureOp>> signatures =
      chooseSignatures(module, choices);
  if (failed(signatures))
    return failure();
  for (tg::SignatureOp signature : *signatures)
    if (signature && choices.outputs.empty() &&
        signature.getOutputs().empty() && !signature.getRunsAttr())
      return emitError(module.getLoc())
             << "the signature '" << signature.getKey()
             << "' has no outputs; name tensors or nodes with --outputs";
  auto requests = makeRequests(*signatures, choices, module.getLoc());
  for (auto signature :
       llvm::make_early_inc_range(module.getOps<tg::SignatureOp>()))
    signature.erase();
  return requests;
}

} // namespace mlir::graft::tf
