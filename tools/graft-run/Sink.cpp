#include "Sink.h"

#include "Element.h"
#include "Failure.h"
#include "Npy.h"
#include "OutputFile.h"
#include "Print.h"
#include "graft/records.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <list>

namespace graft::run {
namespace {

/// The rows of one output. The header is written again once they are counted.
class NpyFile {
public:
  NpyFile(const GraftTensorSpec &port, const std::string &path)
      : port(port), file(path) {}

  void add(const GraftTensor &rows) {
    if (sizes.empty())
      begin({rows.sizes, rows.sizes + rows.rank});
    if (!std::equal(sizes.begin() + 1, sizes.end(), rows.sizes + 1))
      fail("output '", port.name, "' is ", describe(rows.sizes),
           " after rows that were ", describe(sizes.data()),
           ", and a .npy file has one shape; write a TFRecord file instead");
    sizes[0] += rows.sizes[0];
    file.append({static_cast<const char *>(rows.data), countBytes(rows)});
  }

  void flush() {
    if (sizes.empty()) {
      std::vector<int64_t> empty(port.sizes, port.sizes + port.rank);
      std::ranges::replace(empty, GRAFT_ANY_SIZE, 0);
      empty.resize(std::max<size_t>(port.rank, 1));
      begin(empty);
    }
    file.rewriteStart(makeHeader());
    file.flush();
  }

  void commit() { file.commit(); }

private:
  void begin(std::vector<int64_t> first) {
    sizes = std::move(first);
    sizes[0] = INT64_MAX;
    std::string longest = makeHeader();
    headerBytes = longest.size();
    file.append(longest);
    sizes[0] = 0;
  }

  std::string makeHeader() const {
    return makeNpyHeader({port.dtype, sizes.size(), sizes.data(), nullptr},
                         headerBytes);
  }

  std::string describe(const int64_t *shape) const {
    return formatType({port.name, port.dtype, sizes.size(), shape});
  }

  const GraftTensorSpec &port;
  OutputFile file;
  std::vector<int64_t> sizes;
  size_t headerBytes = 0;
};

class NpySink : public Sink {
public:
  NpySink(const GraftFunction *function, std::span<const std::string> paths) {
    for (const std::string &path : paths) {
      if (std::error_code absent; std::filesystem::is_fifo(path, absent))
        fail("'", path,
             "' is a pipe, and a .npy file begins with its count of rows; "
             "write a TFRecord file to it instead");
      files.emplace_back(*graft_function_output(function, files.size()), path);
    }
  }

  void add(std::span<const GraftTensor> results) override {
    for (size_t index = 0; NpyFile &file : files)
      file.add(results[index++]);
  }

  void finish() override {
    std::ranges::for_each(files, &NpyFile::flush);
    std::ranges::for_each(files, &NpyFile::commit);
  }

private:
  std::list<NpyFile> files;
};

class ExampleSink : public Sink {
public:
  ExampleSink(const GraftFunction *function, const std::string &path)
      : writer(path, records::chooseCompression(path)) {
    while (const auto *port = graft_function_output(function, keys.size())) {
      std::string key = records::getFeatureKey(*port);
      if (port->dtype == GRAFT_DTYPE_COMPLEX64 ||
          port->dtype == GRAFT_DTYPE_COMPLEX128)
        fail("output '", key,
             "' is complex, which no feature holds; write .npy files instead");
      keys.push_back(std::move(key));
    }
  }

  void add(std::span<const GraftTensor> results) override {
    int64_t rows = results.empty() ? 0 : results[0].sizes[0];
    for (int64_t row = 0; row < rows; ++row) {
      for (size_t index = 0; index < keys.size(); ++index)
        example.features[keys[index]] =
            readRow(keys[index], results[index], row);
      writer.write(records::encodeExample(example));
    }
  }

  void finish() override { writer.commit(); }

private:
  template <typename T>
  static records::Values convert(const std::string &key,
                                 std::span<const T> row) {
    if constexpr (std::is_same_v<T, uint64_t> || std::is_same_v<T, double>)
      for (T value : row)
        if (std::is_integral_v<T>
                ? value > static_cast<T>(INT64_MAX)
                : std::isinf(static_cast<float>(value)) && !std::isinf(value))
          fail("output '", key, "' holds ", value,
               ", which no feature can; write .npy files instead");
    using Stored = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
    return std::vector<Stored>(row.begin(), row.end());
  }

  static records::Values readRow(const std::string &key,
                                 const GraftTensor &tensor, int64_t row) {
    size_t bytes = countBytes(tensor) / tensor.sizes[0];
    size_t width = graft_dtype_bytes(tensor.dtype), count = bytes / width;
    const char *start = static_cast<const char *>(tensor.data) + row * bytes;
    std::optional type = records::findType(graft_dtype_name(tensor.dtype));
    if (!type) {
      std::vector<float> widened(count);
      for (size_t index = 0; index < count; ++index)
        widened[index] = readNarrowFloat(tensor.dtype, start + index * width);
      return widened;
    }
    return records::visitType(*type, [&]<typename T>(T) -> records::Values {
      if constexpr (std::is_arithmetic_v<T>)
        return convert<T>(key, {reinterpret_cast<const T *>(start), count});
      return {};
    });
  }

  records::Writer writer;
  std::vector<std::string> keys;
  records::Example example;
};

} // namespace

std::unique_ptr<Sink> makeSink(const GraftFunction *function,
                               std::span<const std::string> paths) {
  auto isNpy = [](const std::string &path) {
    return path.ends_with(".npy") || path == "/dev/null";
  };
  size_t outputs = graft_function_output_count(function);
  if (paths.size() == outputs && std::ranges::all_of(paths, isNpy))
    return std::make_unique<NpySink>(function, paths);
  if (paths.size() != 1 || paths[0].ends_with(".npy"))
    fail("the function has ", outputs, outputs == 1 ? " output" : " outputs",
         "; give --output a .npy file for each, or one TFRecord file for all");
  return std::make_unique<ExampleSink>(function, paths[0]);
}

} // namespace graft::run
