#include <chrono>
#include <thread>
#include <tuple>

#include "catalog/index/record.hpp"
#include "catalog/index/writer.hpp"
#include "platform/file.hpp"
#include "plugcheck/commands/commands.hpp"
#include "plugcheck/platform/writing.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"
#include "plugcheck/support/writer.hpp"

namespace plugcheck {
namespace {

using lazyplug::platform::FileStatus;

FileStatus StatusOfNewFile(const std::string& directory) try {
  const platform::HeldSignals signals;
  const std::string probe = SpareName(directory);
  std::ignore = platform::OutputFile(probe, platform::OutputFile::Mode::kNewAndPrivate);
  const std::optional<FileStatus> status = lazyplug::platform::StatusOf(probe);
  std::ignore = platform::RemoveFile(probe);
  return status.value_or(FileStatus());
} catch (const std::system_error& error) {
  throw Failure("cannot write an index in " + directory + ": " + error.code().message() +
                "; name a directory of manifests that you may write to");
}

// The status of a file that was made in a later tick of the file system's clock than the one in which this
// was called, so that even a manifest installed a moment ago counts as older. A slow clock is not waited for.
FileStatus ReadNextTick(const std::string& directory) {
  FileStatus status = StatusOfNewFile(directory);
  const std::int64_t first = status.stamp.changed_ns;
  for (int tries = 0; tries < 25 && status.stamp.changed_ns == first; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    status = StatusOfNewFile(directory);
  }
  return status;
}

class IndexCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(
        PathOption({"DIR", &directories_, "Directories of manifests; each gets its own index", "", true}));
  }

  int Run() override {
    std::vector<FileChange> files;
    std::string said;
    for (const std::string& directory : directories_) {
      const FileStatus now = ReadNextTick(directory);
      const auto built = lazyplug::catalog::BuildIndex(directory, now.stamp.changed_ns, now.device);
      if (!built) throw Failure(built.error().message);
      const std::string file = JoinPath(directory, lazyplug::catalog::kIndexFile);
      // An index that exists is brought up to date even when the last plugin has been removed.
      if (built->manifests == 0 && !Exists(file)) {
        throw Failure(directory + " holds no manifest; name the directory that has the NAME.toml files");
      }
      files.push_back({.path = file, .bytes = built->bytes, .is_cache = true});
      said += "Indexed " + Count(built->manifests, "manifest") + " in " + Printable(file) + "\n";
    }
    WriteFiles(files);
    Print(said);
    return kExitClean;
  }

 private:
  std::vector<std::string> directories_;
};

}  // namespace

std::unique_ptr<Command> MakeIndexCommand() { return std::make_unique<IndexCommand>(); }

}  // namespace plugcheck
