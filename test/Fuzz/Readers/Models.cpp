#include "Models.h"

#include "AttributeImporter.h"
#include "Checkpoint.h"
#include "Fields.h"
#include "Require.h"
#include "SortedTable.h"
#include "graft/Dialect/TG/IR/TGDialect.h"
#include "graft/Support/Text.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/LEB128.h"

#include <filesystem>
#include <fstream>
#include <sanitizer/allocator_interface.h>

/// MLIR and LLVM are not instrumented, so they would not clear the marks that
/// instrumented code leaves on the containers and arenas that both use.
extern "C" [[gnu::visibility("default")]] const char *
__asan_default_options() { // NOLINT(bugprone-reserved-identifier)
  return "allow_user_poisoning=0:detect_container_overflow=0";
}

namespace graft::fuzz {

using namespace mlir;
namespace tf = mlir::graft::tf;

ModelFiles ModelFiles::parse(std::string_view input) {
  auto byNumber = splitFields(input);
  auto last = [&](int number) {
    return byNumber[number].empty() ? "" : byNumber[number].back();
  };
  return {byNumber[1], byNumber[2], last(3), byNumber[4], last(5), last(6)};
}

static std::string varint(uint64_t number) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::encodeULEB128(number, stream);
  return bytes;
}

static std::string encodeEntry(const std::string &key,
                               const std::string &value) {
  return varint(0) + varint(key.size()) + varint(value.size()) + key + value;
}

static std::string encodeIndex(const ModelFiles &files) {
  std::string entries;
  for (auto [key, value] : llvm::zip(files.keys, files.values)) {
    mlir::graft::pb::BundleEntry entry;
    bool isTensor = !key.empty() && entry.ParseFromString(value);
    entry.set_crc32c(tf::computeChecksum(
        StringRef(files.shard).substr(entry.offset(), entry.size())));
    entries += encodeEntry(key, isTensor ? entry.SerializeAsString() : value);
  }

  std::string index;
  auto addBlock = [&](const std::string &block) {
    std::string handle = varint(index.size()) + varint(block.size() - 1);
    uint32_t checksum = tf::computeChecksum(block);
    index.append(block).append(reinterpret_cast<char *>(&checksum), 4);
    return handle;
  };
  // No offsets for searching, and no compression.
  const std::string ending(5, '\0');
  std::string handles = encodeEntry("", addBlock(entries + ending));
  for (const std::string &block : files.blocks)
    handles += encodeEntry("", addBlock(block));
  std::string footer = varint(0) + varint(0) + addBlock(handles + ending);
  footer.resize(40);
  return index + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
}

std::string ModelFiles::write() const {
  static const struct Folder {
    Folder() {
      require(mkdtemp(path.data()), "there is a temporary folder");
      std::filesystem::create_directory(path + "/variables");
    }
    ~Folder() { std::filesystem::remove_all(path); }

    std::string path = std::filesystem::temp_directory_path() / "graft-XXXXXX";
  } folder;
  auto replace = [](const char *suffix, const std::string &contents) {
    // Some file systems flush a file that is overwritten.
    std::string path = folder.path + "/variables/variables" + suffix;
    std::remove(path.c_str());
    std::ofstream(path, std::ios::binary) << contents;
  };
  replace(".index", index.empty() ? encodeIndex(*this) : index);
  replace(".data-00000-of-00001", shard);
  return folder.path;
}

/// Runs `read`, which must succeed or else report an error.
static void expectResultOrError(function_ref<bool(MLIRContext *)> read) {
  // A context is slow to make, and never frees what it is given.
  constexpr size_t kUsesOfContext = 64;
  static std::optional<MLIRContext> context;
  static size_t uses = 0;
  if (uses++ % kUsesOfContext == 0 ||
      __sanitizer_get_current_allocated_bytes() > size_t{1} << 28) {
    context.emplace(MLIRContext::Threading::DISABLED);
    context->loadDialect<mlir::graft::tg::TGDialect>();
  }
  bool reported = false;
  ScopedDiagnosticHandler handler(&*context, [&](Diagnostic &diagnostic) {
    mlir::graft::printDiagnostic(diagnostic, llvm::nulls());
    reported |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });
  bool succeeded = read(&*context);
  require(succeeded != reported, "a reader succeeds or reports an error");
}

void importModel(std::string_view contents, const std::string &path) {
  expectResultOrError([&](MLIRContext *context) {
    OwningOpRef<ModuleOp> module =
        tf::importModel({contents, path}, {}, context);
    ScopedDiagnosticHandler handler(context, [](Diagnostic &diagnostic) {
      mlir::graft::printDiagnostic(diagnostic, llvm::errs());
    });
    require(!module || succeeded(verify(*module)), "import gives valid IR");
    return static_cast<bool>(module);
  });
}

void readCheckpoint(const std::string &prefix,
                    const std::vector<std::string> &keys) {
  expectResultOrError([&](MLIRContext *context) {
    tf::Checkpoint checkpoint(prefix, context);
    if (failed(checkpoint.readIndex()))
      return false;
    for (const std::string &key : keys) {
      const auto *entry = checkpoint.find(key);
      if (entry &&
          tf::getElementBytes(tf::importDataType(entry->dtype(), context)) &&
          !checkpoint.read(key, ""))
        return false;
    }
    return succeeded(checkpoint.readKeysByName());
  });
}

} // namespace graft::fuzz
