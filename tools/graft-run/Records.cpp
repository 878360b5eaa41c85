#include "Records.h"

#include "Failure.h"
#include "Files.h"
#include "Inputs.h"
#include "Print.h"
#include "Progress.h"
#include "Sink.h"
#include "graft/records.h"

#include <iostream>
#include <unistd.h>
#include <utility>

namespace graft::run {
namespace {

constexpr size_t defaultBatchSize = 256;

/// Calls a function on batches. The loader's threads prepare the next
/// meanwhile.
class BatchCaller {
public:
  BatchCaller(const GraftFunction *function, const Options &options,
              uint64_t maxRecordBytes)
      : function(function), given(readNamedInputs(function, options.inputs)),
        feed(function, getPositions(given)),
        parser(feed.getFeatures(), maxRecordBytes),
        inputs(graft_function_input_count(function)) {
    for (size_t index = 0; index < inputs.size(); ++index) {
      const GraftTensorSpec &port = *graft_function_input(function, index);
      if (given.contains(index))
        inputs[index] = given[index].view();
      else if (!feed.feeds(index))
        fail("input '", port.name, "' (", formatType(port),
             ") has no dimension for records; give it with --input=", port.name,
             "=VALUE");
    }
    if (feed.getFeatures().empty())
      fail("no input is left to take from the records");
  }

  const records::Parser &getParser() const { return parser; }

  size_t chooseBatchSize(std::optional<size_t> wanted) const {
    std::optional<size_t> fixed = feed.getBatchSize();
    if (fixed && wanted && fixed != wanted)
      fail("the function takes ", *fixed, " records at a time, not ", *wanted,
           "; leave out --batch-size");
    return fixed.value_or(wanted.value_or(defaultBatchSize));
  }

  /// The results last until the next call.
  std::span<const GraftTensor> call(records::Batch &batch) {
    // A function of a fixed batch size gets the last record again and again.
    size_t rows = feed.getBatchSize().value_or(batch.keys.size());
    if (rows != batch.keys.size()) {
      batch.payloads.resize(rows, std::string_view(batch.payloads.back()));
      batch.columns = parser.parse(batch.payloads);
    }
    feed.setInputs(batch.columns, inputs);

    owned.clear();
    std::vector<GraftResult *> handles(graft_function_output_count(function));
    check(graft_call(function, inputs.data(), inputs.size(), handles.data(),
                     handles.size(), nullptr));
    for (GraftResult *handle : handles)
      owned.emplace_back(handle, graft_result_free);
    results.clear();
    shapes.resize(handles.size());
    for (GraftResult *handle : handles)
      addResult(*graft_result_tensor(handle), rows, batch.keys.size());
    return results;
  }

private:
  static std::vector<size_t> getPositions(const std::map<size_t, Array> &map) {
    std::vector<size_t> positions;
    positions.reserve(map.size());
    for (const auto &[position, array] : map)
      positions.push_back(position);
    return positions;
  }

  /// Keeps the first `records` of a result's `rows`.
  void addResult(const GraftTensor &tensor, size_t rows, size_t records) {
    const GraftTensorSpec &port =
        *graft_function_output(function, results.size());
    std::vector<int64_t> &sizes = shapes[results.size()];
    sizes.assign(tensor.sizes, tensor.sizes + tensor.rank);
    // What a function of one record gives is that record's, axis or no axis.
    if (feed.getBatchSize() == 1 && (port.rank == 0 || port.sizes[0] != 1))
      sizes.insert(sizes.begin(), 1);
    if (sizes.empty() || std::cmp_not_equal(sizes[0], rows))
      fail("output '", port.name, "' is ",
           formatType({port.name, tensor.dtype, tensor.rank, tensor.sizes}),
           ", but needs a row for each of ", rows,
           " records; compile the model without that output");
    sizes[0] = static_cast<int64_t>(records);
    results.push_back({tensor.dtype, sizes.size(), sizes.data(), tensor.data});
  }

  const GraftFunction *function;
  std::map<size_t, Array> given;
  records::Feed feed;
  records::Parser parser;
  std::vector<GraftTensor> inputs, results;
  std::vector<std::vector<int64_t>> shapes;
  std::vector<std::unique_ptr<GraftResult, decltype(&graft_result_free)>> owned;
};

} // namespace

static void reportSkipped(const records::Skipped &skipped) {
  for (const records::Error &error : skipped.errors)
    std::cerr << "graft-run: skipped " << error.what() << '\n';
  if (skipped.count > 0)
    std::cerr << "graft-run: skipped " << skipped.count << " damaged"
              << (skipped.count > skipped.errors.size()
                      ? ", of which the first are listed"
                      : "")
              << '\n';
}

void runOnRecords(const GraftFunction *function, const Options &options) {
  records::LoaderOptions loading;
  loading.threads = options.threads;
  loading.skipDamaged = options.skipDamaged;
  loading.maxRecordBytes =
      options.maxRecordBytes.value_or(loading.maxRecordBytes);
  BatchCaller caller(function, options, loading.maxRecordBytes);
  loading.batchSize = caller.chooseBatchSize(options.batchSize);

  std::vector<std::string> files = records::findFiles(options.records);
  checkOutputs(options, files);
  std::unique_ptr<Sink> sink =
      options.outputs.empty() ? nullptr : makeSink(function, options.outputs);
  records::Loader loader(files, caller.getParser(), loading);
  {
    // Results that are printed on the terminal show progress themselves.
    Progress progress(files, sink || !isatty(STDOUT_FILENO));
    while (std::optional<records::Batch> batch = loader.next()) {
      std::span<const GraftTensor> results;
      try {
        results = caller.call(*batch);
      } catch (const std::runtime_error &error) {
        records::Key first = batch->keys.front();
        fail("in the batch from '", files[first.file], "', record ",
             first.record, ": ", error.what());
      }
      if (sink)
        sink->add(results);
      for (size_t index = 0; !sink && index < results.size(); ++index)
        printTensor(graft_function_output(function, index)->name,
                    results[index]);
      progress.add(batch->keys.size(), batch->fileBytes);
    }
    if (sink)
      sink->finish();
    progress.finish();
  }
  reportSkipped(loader.getSkipped());
}

} // namespace graft::run
