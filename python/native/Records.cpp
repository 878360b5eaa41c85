// graft._records: graft/records.h for Python. _records.pyi describes it.

#include "graft/records.h"
#include "Text.h"
#include "Unlocked.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

using namespace graft::python;
using namespace graft::records;
using namespace nb::literals;

static std::string_view view(nb::handle bytes) {
  if (!PyBytes_Check(bytes.ptr()))
    throw nb::type_error("expected bytes");
  return {PyBytes_AS_STRING(bytes.ptr()),
          static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

static nb::bytes toBytes(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

static std::vector<std::string> toStrings(nb::handle list) {
  std::vector<std::string> strings;
  for (nb::handle item : list)
    strings.emplace_back(view(item));
  return strings;
}

static nb::list toList(const auto &items, auto convert) {
  nb::list list;
  for (const auto &item : items)
    list.append(convert(item));
  return list;
}

static nb::object makeException(const Error &error) {
  if (!error.place)
    return nb::module_::import_("graft._error")
        .attr("Error")(decode(error.what()));
  return nb::module_::import_("graft.records._error")
      .attr("make_error")(decode(error.what()), toBytes(error.place->file),
                          error.place->record, error.place->offset,
                          error.feature ? nb::object(toBytes(*error.feature))
                                        : nb::none());
}

static nb::dlpack::dtype getDType(Type type) {
  return visitType(type, []<typename T>(T) {
    if constexpr (std::is_arithmetic_v<T>)
      return nb::dtype<T>();
    else
      return nb::dlpack::dtype();
  });
}

/// An array of `bytes` objects.
static nb::object toObjectArray(const Tensor &tensor) {
  nb::object array = nb::module_::import_("numpy").attr("empty")(
      nb::cast(tensor.sizes), "object");
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_CONTIG) != 0)
    throw nb::python_error();
  auto **element = static_cast<PyObject **>(buffer.buf);
  PyBuffer_Release(&buffer);
  for (std::string_view value : tensor.getElements<std::string_view>())
    Py_XDECREF(std::exchange(*element++, toBytes(value).release().ptr()));
  return array;
}

static nb::object toArray(Tensor &tensor) {
  if (tensor.type == Type::Bytes)
    return toObjectArray(tensor);
  auto elements = std::make_unique<Buffer>(std::move(tensor.elements));
  void *data = elements->data();
  nb::capsule owner(elements.release(), [](void *buffer) noexcept {
    delete static_cast<Buffer *>(buffer);
  });
  std::vector<size_t> shape(tensor.sizes.begin(), tensor.sizes.end());
  return nb::cast(nb::ndarray<nb::numpy>(
      data, shape.size(), shape.data(), owner, nullptr, getDType(tensor.type)));
}

template <typename T>
static nb::object copyToArray(const std::vector<T> &values, Type type,
                              std::vector<int64_t> sizes) {
  Tensor tensor = {type, std::move(sizes), Buffer(values.size() * sizeof(T))};
  std::ranges::copy(values, reinterpret_cast<T *>(tensor.elements.data()));
  return toArray(tensor);
}

static nb::list toArrays(std::vector<Column> &columns) {
  nb::list arrays;
  for (Column &column : columns) {
    nb::list own;
    for (Tensor &tensor : column)
      own.append(toArray(tensor));
    arrays.append(own);
  }
  return arrays;
}

static Values readValues(nb::handle values) {
  if (values.is_none())
    return {};
  if (nb::isinstance<nb::list>(values))
    return toStrings(values);
  auto array = nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(values);
  auto copy = [&]<typename T>(T) -> Values {
    const auto *first = static_cast<const T *>(array.data());
    return std::vector<T>(first, first + array.size());
  };
  if (array.dtype() == nb::dtype<float>())
    return copy(float());
  if (array.dtype() == nb::dtype<int64_t>())
    return copy(int64_t());
  throw nb::type_error("expected float32 or int64");
}

static nb::object writeValues(const Values &values) {
  if (const auto *strings = std::get_if<std::vector<std::string>>(&values))
    return toList(*strings, toBytes);
  if (const auto *floats = std::get_if<std::vector<float>>(&values))
    return copyToArray(*floats, Type::Float32, {std::ssize(*floats)});
  if (const auto *integers = std::get_if<std::vector<int64_t>>(&values))
    return copyToArray(*integers, Type::Int64, {std::ssize(*integers)});
  return nb::none();
}

static Feature readFeature(nb::handle fields) {
  return {std::string(view(fields["key"])),
          findLayout(nb::cast<std::string>(fields["layout"])).value(),
          findType(nb::cast<std::string>(fields["dtype"])).value(),
          nb::cast<std::vector<int64_t>>(fields["shape"]),
          readValues(fields["fill"]),
          nb::cast<int64_t>(fields["length"]),
          nb::cast<bool>(fields["truncate"]),
          nb::cast<bool>(fields["allow_missing"]),
          nb::cast<bool>(fields["pad"])};
}

static nb::tuple describeFeed(const nb::capsule &function,
                              const std::vector<size_t> &given) {
  Feed feed(static_cast<const GraftFunction *>(function.data()), given);
  auto describe = [](const Feature &feature) {
    return nb::make_tuple(toBytes(feature.key), getLayoutName(feature.layout),
                          getTypeName(feature.type), feature.shape,
                          writeValues(feature.fill), feature.length,
                          feature.allowMissing);
  };
  return nb::make_tuple(toList(feed.getNames(), toBytes),
                        toList(feed.getFeatures(), describe),
                        feed.getBatchSize());
}

static nb::list parse(const Parser &parser, const nb::tuple &records) {
  std::vector<std::string_view> payloads;
  for (nb::handle record : records)
    payloads.push_back(view(record));
  std::vector<Column> columns;
  {
    Unlocked unlocked;
    columns = parser.parse(payloads);
  }
  return toArrays(columns);
}

/// The payloads if the loader has no parser, and otherwise the columns.
static nb::object takeBatch(Loader &loader) {
  std::optional<Batch> batch;
  {
    Unlocked unlocked;
    batch = loader.next([&] { unlocked.handleSignals(); });
  }
  if (!batch)
    return nb::none();
  return nb::make_tuple(
      batch->columns.empty() ? toList(batch->payloads, toBytes)
                             : toArrays(batch->columns),
      copyToArray(batch->keys, Type::Int64, {std::ssize(batch->keys), 3}),
      batch->epoch);
}

static nb::bytes encode(const nb::dict &features, const nb::dict &lists) {
  Example example;
  for (auto [key, values] : features)
    example.features.emplace(view(key), readValues(values));
  for (auto [key, steps] : lists) {
    std::vector<Values> &own = example.featureLists[std::string(view(key))];
    for (nb::handle values : steps)
      own.push_back(readValues(values));
  }
  return toBytes(encodeExample(example));
}

static nb::tuple decodeWhole(const nb::bytes &payload) {
  Example example = decodeExample(view(payload));
  nb::dict features, lists;
  for (const auto &[key, values] : example.features)
    features[toBytes(key)] = writeValues(values);
  for (const auto &[key, steps] : example.featureLists)
    lists[toBytes(key)] = toList(steps, writeValues);
  return nb::make_tuple(features, lists);
}

static nb::object decodePixels(const nb::bytes &bytes, int64_t channels,
                               uint64_t maxBytes) {
  std::string_view encoded = view(bytes);
  ImageShape shape = measureImage(encoded, channels, maxBytes);
  size_t rowBytes = shape.width * shape.channels;
  Tensor pixels = {Type::UInt8,
                   {shape.height, shape.width, shape.channels},
                   Buffer(shape.height * rowBytes)};
  {
    Unlocked unlocked;
    decodeImage(encoded, shape,
                reinterpret_cast<uint8_t *>(pixels.elements.data()), rowBytes);
  }
  return toArray(pixels);
}

static void bindReading(nb::module_ &module) {
  nb::class_<Parser>(module, "Parser")
      .def("__init__",
           [](Parser *self, const nb::list &fields, uint64_t maxImageBytes) {
             std::vector<Feature> features;
             for (nb::handle each : fields)
               features.push_back(readFeature(each));
             new (self) Parser(std::move(features), maxImageBytes);
           })
      .def("parse", parse);

  nb::class_<LoaderOptions>(module, "LoaderOptions")
      .def(nb::init())
      .def_rw("batch_size", &LoaderOptions::batchSize)
      .def_rw("drop_remainder", &LoaderOptions::dropRemainder)
      .def_rw("max_batch_bytes", &LoaderOptions::maxBatchBytes)
      .def_rw("epochs", &LoaderOptions::epochs, nb::arg().none())
      .def_rw("shuffle", &LoaderOptions::shuffle)
      .def_rw("seed", &LoaderOptions::seed)
      .def_rw("shard_index", &LoaderOptions::shardIndex)
      .def_rw("shard_count", &LoaderOptions::shardCount)
      .def_rw("readers", &LoaderOptions::readers)
      .def_rw("threads", &LoaderOptions::threads)
      .def_rw("skip_damaged", &LoaderOptions::skipDamaged)
      .def_rw("max_record_bytes", &LoaderOptions::maxRecordBytes);

  nb::class_<Loader>(module, "Loader")
      .def(
          "__init__",
          [](Loader *self, const nb::list &files, std::optional<Parser> parser,
             const LoaderOptions &options) {
            new (self) Loader(toStrings(files), std::move(parser), options);
          },
          "files"_a, "parser"_a.none(), "options"_a)
      .def("next", takeBatch)
      .def("skipped",
           [](const Loader &self) { return self.getSkipped().count; })
      .def("errors",
           [](const Loader &self) {
             return toList(self.getSkipped().errors, makeException);
           })
      .def("stop", &Loader::stop, nb::call_guard<Unlocked>());
}

static void bindWriting(nb::module_ &module) {
  nb::enum_<Compression>(module, "Compression")
      .value("none", Compression::None)
      .value("gzip", Compression::Gzip)
      .value("zlib", Compression::Zlib);

  nb::class_<Writer>(module, "Writer")
      .def(
          "__init__",
          [](Writer *self, const nb::bytes &bytes,
             std::optional<Compression> compression) {
            std::string path(view(bytes));
            Unlocked unlocked;
            new (self)
                Writer(path, compression.value_or(chooseCompression(path)));
          },
          "path"_a, "compression"_a.none())
      .def("write",
           [](Writer &self, const nb::bytes &bytes) {
             std::string_view payload = view(bytes);
             Unlocked unlocked;
             self.write(payload);
           })
      .def("commit", &Writer::commit, nb::call_guard<Unlocked>());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares it.
NB_MODULE(_records, module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr &thrown,
                                       void *) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error &error) {
      nb::object exception = runOrSleep([&] { return makeException(error); });
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    }
  });

  bindReading(module);
  bindWriting(module);
  module.def("find_files", [](const nb::list &patterns) {
    return toList(findFiles(toStrings(patterns)), toBytes);
  });
  module.def("describe_feed", describeFeed);
  module.def("encode_example", encode);
  module.def("decode_example", decodeWhole);
  module.def("decode_image", decodePixels);
  module.def("split_example_list", [](const nb::bytes &payload) {
    ExampleList list = splitExampleList(view(payload));
    return nb::make_tuple(toList(list.items, toBytes), toBytes(list.context));
  });
  module.attr("DEFAULT_MAX_RECORD_BYTES") = defaultMaxRecordBytes;
}
