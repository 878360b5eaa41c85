#include "graft/records/Feed.h"

#include "Types.h"

#include <algorithm>
#include <array>
#include <utility>

namespace graft::records {

static_assert(anySize == GRAFT_ANY_SIZE);

std::string getFeatureKey(const GraftTensorSpec &port) {
  std::string name = port.name;
  return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

static Type getType(const GraftTensorSpec &port) {
  const char *name = graft_dtype_name(port.dtype);
  std::optional<Type> type = findType(name);
  if (!type)
    fail(Error::Usage, "input '", port.name, "' is ", name,
         ", which no feature gives; compile the model to take float32");
  return *type;
}

static Values readFill(const GraftTensor &fill) {
  auto read = [&]<typename T>(const T *values) -> Values {
    return std::vector<T>(values, values + multiply({fill.sizes, fill.rank}));
  };
  if (!fill.data)
    return {};
  return fill.dtype == GRAFT_DTYPE_FLOAT32
             ? read(static_cast<const float *>(fill.data))
             : read(static_cast<const int64_t *>(fill.data));
}

void Feed::requireBatchSize(const char *name, int64_t size) {
  if (size == anySize)
    return;
  if (batchSize && std::cmp_not_equal(*batchSize, size))
    fail(Error::Usage, "'", name, "' takes ", size,
         " records at a time, but an earlier input takes ", *batchSize);
  batchSize = size;
}

void Feed::addComposite(Feature feature, std::string name,
                        std::span<const size_t> inputs) {
  size_t values = feature.layout == Layout::Sparse ||
                  feature.layout == Layout::SparseSequence;
  feature.type = getType(*graft_function_input(function, inputs[values]));
  for (size_t tensor = 0; tensor < inputs.size(); ++tensor)
    routes[inputs[tensor]] = {features.size(), tensor};
  features.push_back(std::move(feature));
  names.push_back(std::move(name));
}

void Feed::addDense(Feature feature, size_t input) {
  const GraftTensorSpec &port = *graft_function_input(function, input);
  bool hasSteps =
      feature.layout == Layout::Padded || feature.layout == Layout::Sequence;
  std::span sizes(port.sizes, port.rank);
  if (sizes.size() < 1U + hasSteps)
    fail(Error::Usage, "input '", port.name, "' has too few dimensions for a ",
         getLayoutName(feature.layout), " feature");
  requireBatchSize(port.name, sizes[0]);
  if (hasSteps)
    feature.length = sizes[1];
  feature.shape.assign(sizes.begin() + 1 + hasSteps, sizes.end());
  if (feature.layout != Layout::Image &&
      std::ranges::count(feature.shape, anySize) > 0)
    fail(Error::Usage, "input '", port.name, "' has the shape ",
         formatShape(sizes),
         ", and only the first two sizes can come from a feature; fix the "
         "others with --input-shape");
  addComposite(std::move(feature), getFeatureKey(port), {&input, 1});
}

void Feed::addDeclared(const GraftFeature &declared) {
  std::optional<Layout> layout = findLayout(declared.layout);
  if (!layout)
    fail(Error::Usage, "feature '", declared.key, "' has the unknown layout '",
         declared.layout, "'; upgrade the runtime");
  Feature feature = {
      .key = declared.key, .layout = *layout, .fill = readFill(declared.fill)};
  // ParseExample pads an absent feature.
  feature.allowMissing = layout == Layout::Padded;
  requireBatchSize(declared.key, declared.batch_size);
  size_t first = declared.first_input;
  if (layout == Layout::Fixed || layout == Layout::Padded)
    return addDense(std::move(feature), first);
  std::array inputs = {first, first + 1, first + 2};
  std::span used = std::span(inputs).first(layout == Layout::Ragged ? 2 : 3);
  if (used.back() >= routes.size())
    fail(Error::Usage, "the module lacks the inputs of feature '", declared.key,
         "'");
  std::string name = graft_function_input(function, first)->name;
  addComposite(std::move(feature), name.substr(0, name.rfind('/')), used);
}

/// A signature's sparse tensor is three inputs, whose names say so.
bool Feed::tryAddSparse(size_t input) {
  std::string name = getFeatureKey(*graft_function_input(function, input));
  name = name.substr(0, name.rfind('/'));
  std::vector<size_t> inputs;
  for (const char *part : {"/indices", "/values", "/dense_shape"})
    for (size_t other = 0; other < routes.size(); ++other)
      if (getFeatureKey(*graft_function_input(function, other)) == name + part)
        inputs.push_back(other);
  if (inputs.size() != 3 || std::ranges::count(inputs, input) == 0)
    return false;
  addComposite({.key = name, .layout = Layout::Sparse}, name, inputs);
  return true;
}

void Feed::addInferred(size_t input) {
  const GraftTensorSpec &port = *graft_function_input(function, input);
  if (port.rank == 0 || tryAddSparse(input))
    return;
  bool isImage = port.dtype == GRAFT_DTYPE_UINT8 && port.rank == 4 &&
                 port.sizes[3] >= 1 && port.sizes[3] <= 4;
  bool hasSteps = port.rank > 1 && port.sizes[1] == anySize;
  addDense({.key = getFeatureKey(port),
            .layout = isImage    ? Layout::Image
                      : hasSteps ? Layout::Padded
                                 : Layout::Fixed},
           input);
}

Feed::Feed(const GraftFunction *function, std::span<const size_t> given)
    : function(function), routes(graft_function_input_count(function)) {
  auto isOpen = [&](size_t input) {
    return !routes[input] && std::ranges::count(given, input) == 0;
  };
  for (size_t index = 0;
       const GraftFeature *declared = graft_function_feature(function, index);
       ++index)
    if (isOpen(declared->first_input))
      addDeclared(*declared);
  for (size_t input = 0; input < routes.size(); ++input)
    if (isOpen(input))
      addInferred(input);
}

void Feed::setInputs(std::span<const Column> columns,
                     std::span<GraftTensor> inputs) const {
  for (size_t input = 0; input < routes.size(); ++input) {
    if (!routes[input])
      continue;
    const Tensor &tensor =
        columns[routes[input]->feature][routes[input]->tensor];
    inputs[input] = {graft_dtype_from_name(getTypeName(tensor.type)),
                     tensor.sizes.size(), tensor.sizes.data(),
                     tensor.elements.data()};
  }
}

} // namespace graft::records
