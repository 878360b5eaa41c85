#include "Print.h"

#include "Array.h"
#include "Element.h"
#include "Failure.h"

#include <iomanip>
#include <iostream>
#include <span>

namespace graft::run {

std::string formatType(const GraftTensorSpec &port) {
  std::string text = std::string(graft_dtype_name(port.dtype)) + "[";
  for (size_t axis = 0; axis < port.rank; ++axis) {
    int64_t size = port.sizes[axis];
    text += axis ? ", " : "";
    text += size == GRAFT_ANY_SIZE ? "?" : std::to_string(size);
  }
  return text + "]";
}

/// Prints `bytes`, which hold the innermost dimensions of `tensor` from `axis`.
static void printElements(const GraftTensor &tensor, size_t axis,
                          std::span<const char> bytes, bool abridge) {
  if (axis == tensor.rank) {
    std::cout << formatElement(tensor.dtype, bytes.data());
    return;
  }
  constexpr size_t edge = 3;
  size_t size = tensor.sizes[axis], stride = bytes.size() / size;
  std::string separator =
      axis + 1 == tensor.rank ? ", " : ",\n" + std::string(axis + 1, ' ');
  std::cout << '[';
  for (size_t index = 0; index < size; ++index) {
    if (index > 0)
      std::cout << separator;
    if (abridge && index == edge && size > 2 * edge) {
      std::cout << "..." << separator;
      index = size - edge;
    }
    printElements(tensor, axis + 1, bytes.subspan(index * stride, stride),
                  abridge);
  }
  std::cout << ']';
}

void printTensor(const char *name, const GraftTensor &tensor) {
  constexpr size_t mostElementsInFull = 1000;
  std::span bytes(static_cast<const char *>(tensor.data), countBytes(tensor));
  std::cout << name << ": "
            << formatType({name, tensor.dtype, tensor.rank, tensor.sizes})
            << (tensor.rank > 1 && !bytes.empty() ? " =\n" : " = ");
  if (bytes.empty())
    std::cout << "[]";
  else
    printElements(tensor, 0, bytes,
                  bytes.size() >
                      mostElementsInFull * graft_dtype_bytes(tensor.dtype));
  std::cout << '\n';
}

static void printFeature(const GraftFeature &feature) {
  std::cout << "  feature " << feature.key << ": " << feature.layout;
  if (const GraftTensor &fill = feature.fill; fill.data) {
    std::cout << (feature.layout == std::string_view("fixed") ? ", default "
                                                              : " with ");
    printElements(fill, fill.sizes[0] == 1 ? 1 : 0,
                  {static_cast<const char *>(fill.data), countBytes(fill)},
                  /*abridge=*/true);
  }
  std::cout << '\n';
}

void printDescription(const GraftModule *module) {
  bool isVulkan = graft_module_target(module) == GRAFT_TARGET_VULKAN;
  std::cout << "target: " << (isVulkan ? "vulkan" : "cpu") << '\n';
  for (size_t number = 0; number < graft_module_function_count(module);
       ++number) {
    const GraftFunction *function = graft_module_function(module, number);
    auto printPorts = [&](const char *kind, auto getPort) {
      for (size_t index = 0; const auto *port = getPort(function, index);
           ++index)
        std::cout << kind << port->name << ": " << formatType(*port) << '\n';
    };
    std::cout << "function " << graft_function_name(function) << '\n';
    printPorts("  input  ", graft_function_input);
    printPorts("  output ", graft_function_output);
    for (size_t index = 0;
         const GraftFeature *feature = graft_function_feature(function, index);
         ++index)
      printFeature(*feature);
  }
  for (size_t index = 0;
       const GraftTensorSpec *variable = graft_module_variable(module, index);
       ++index)
    std::cout << "variable " << variable->name << ": " << formatType(*variable)
              << '\n';
}

void printTime(double medianSeconds, size_t calls) {
  bool isShort = medianSeconds < 1e-3;
  std::cout << "time: " << std::fixed << std::setprecision(3)
            << medianSeconds * (isShort ? 1e6 : 1e3)
            << (isShort ? " us" : " ms") << " (median of " << calls
            << " calls)\n";
}

void printDevices() {
  for (size_t number = 0;; ++number) {
    const GraftDevice *device = nullptr;
    check(graft_find_device(number, &device));
    if (!device)
      return;
    std::cout << number << ": " << device->name << " (" << device->kind << ", "
              << (device->memory_bytes >> 20) << " MiB"
              << (device->is_default ? ", default" : "")
              << (device->is_usable ? "" : ", unusable") << ")\n";
  }
}

} // namespace graft::run
