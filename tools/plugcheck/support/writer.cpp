// 1. Hold the signals that would end the process.
// 2. For each file, write a spare beside it. Whatever can go wrong should do so here.
// 3. Exchange each file with its spare, and only then compare what came out with what the command read:
//    comparing first would leave a moment in which a save is lost.
// 4. After a failure or a signal, do step 3 again, backwards. Either way, remove the spares.
//
// A rename would cut a file's hard links, and only root may give the new file to another owner. Such a file
// is overwritten in place instead, and its spare is a copy of the old bytes.
#include "plugcheck/support/writer.hpp"

#include <deque>
#include <map>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "platform/file.hpp"
#include "platform/process.hpp"
#include "plugcheck/platform/folders.hpp"
#include "plugcheck/platform/writing.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"

namespace plugcheck {
namespace {

using lazyplug::platform::FileStatus;
using platform::OutputFile;

std::string CauseOf(const std::exception& error) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  return system != nullptr ? system->code().message() : error.what();
}

bool WasDone(platform::Renaming renaming) {
  if (renaming == platform::Renaming::kUnexpected) throw Failure(kChangedMeanwhile);
  return renaming == platform::Renaming::kDone;
}

// `spare` may get another name.
void Exchange(std::string& spare, const std::string& file) {
  if (WasDone(platform::Exchange(spare, file))) return;
  const std::string aside = spare + "~";
  platform::Rename(file, aside);
  try {
    platform::Rename(spare, file);
  } catch (const std::system_error&) {
    platform::Rename(aside, file);
    throw;
  }
  spare = aside;
}

// Nothing if a new file may be made there.
std::optional<FileStatus> StatusForWriting(const std::string& path) {
  if (const auto status = lazyplug::platform::StatusOf(path)) return status;
  std::error_code error;
  lazyplug::platform::RealPath(path, error);
  if (error && error != std::errc::no_such_file_or_directory) throw std::system_error(error);
  return std::nullopt;
}

class StagedChange {
 public:
  explicit StagedChange(const FileChange& change) : change_(change), file_(change.path) {}
  StagedChange(const StagedChange&) = delete;
  ~StagedChange() {
    if (!spare_.empty()) std::ignore = platform::RemoveFile(spare_);
  }

  const std::string& path() const { return change_.path; }

  void Stage(const std::optional<FileStatus>& status) {
    if (status && status->kind != FileStatus::Kind::kRegular) throw Failure("it is not a regular file");
    while (const auto target = platform::ReadLink(file_)) file_ = JoinPath(FolderOf(file_), *target);
    RequireOld(file_);
    replaces_ = status.has_value();
    const std::string name = SpareName(FolderOf(file_));
    OutputFile spare(name, replaces_ ? OutputFile::Mode::kNewAndPrivate : OutputFile::Mode::kNew);
    spare_ = name;
    in_place_ = replaces_ && !spare.Imitate(file_) && !change_.is_cache;
    if (in_place_) {
      spare.MakePrivate();
      OpenInPlace();  // to be refused now
    }
    spare.Fill(in_place_ ? *change_.old : change_.bytes, replaces_);
  }

  void Commit() {
    if (in_place_) {
      RequireOld(file_);
      started_ = true;
      OpenInPlace().Fill(change_.bytes, true);
    } else if (replaces_) {
      Exchange(spare_, file_);
      started_ = true;
      RequireOld(spare_);
    } else if (change_.is_cache || !WasDone(platform::RenameUnlessTaken(spare_, file_))) {
      RequireOld(file_);
      platform::Rename(spare_, file_);
    }
    started_ = done_ = true;
  }

  // Returns a line for the user if the file is not as it was.
  std::string Undo() try {
    if (!started_) return "";
    if (done_ && ReadIfPresent(file_) != change_.bytes) throw Failure("it was saved again");
    if (in_place_) {
      OpenInPlace().Fill(*change_.old, true);
    } else if (replaces_) {
      Exchange(spare_, file_);
    } else if (const std::error_code error = platform::RemoveFile(file_)) {
      throw std::system_error(error);
    }
    return "";
  } catch (const std::exception& error) {
    return "\n" + change_.path + " was changed, and cannot be put back: " + CauseOf(error) +
           (replaces_ ? "; its old content is in " + std::exchange(spare_, {}) : "");
  }

 private:
  void RequireOld(const std::string& path) const {
    if (!change_.is_cache && ReadIfPresent(path) != change_.old) throw Failure(kChangedMeanwhile);
  }

  OutputFile OpenInPlace() const { return {file_, OutputFile::Mode::kExisting}; }

  const FileChange& change_;
  std::string file_;  // past any symbolic links
  std::string spare_;
  bool replaces_ = false;
  bool in_place_ = false;
  bool started_ = false;
  bool done_ = false;
};

void MakeFolders(std::string_view folder, std::deque<std::string>& made) {
  if (FolderOf(folder) == folder || Exists(std::string(folder))) return;
  MakeFolders(FolderOf(folder), made);
  if (platform::MakeFolder(std::string(folder))) made.emplace_front(folder);
}

}  // namespace

void WriteFiles(const std::vector<FileChange>& changes) {
  const platform::HeldSignals signals;
  std::deque<std::string> folders;
  std::deque<StagedChange> staged;
  std::string current;
  const auto turn_to = [&](const std::string& path) {
    current = path;
    if (signals.OneCame()) throw Failure("interrupted");
  };
  try {
    std::map<std::pair<std::uint64_t, std::uint64_t>, const FileChange*> seen;
    for (const FileChange& change : changes) {
      turn_to(change.path);
      const std::optional<FileStatus> status = StatusForWriting(current);
      const FileChange* first =
          status ? seen.try_emplace({status->device, status->stamp.inode}, &change).first->second : &change;
      if (first == &change || change.is_cache) {
        MakeFolders(FolderOf(current), folders);
        staged.emplace_back(change).Stage(status);
      } else if (first->bytes != change.bytes) {
        throw Failure("it is the same file as " + first->path + "; replace the link with a copy");
      }
    }
    for (StagedChange& file : staged) {
      turn_to(file.path());
      file.Commit();
    }
  } catch (const std::exception& error) {
    std::string left;
    for (; !staged.empty(); staged.pop_back()) left += staged.back().Undo();
    for (const std::string& folder : folders) std::ignore = platform::RemoveEmptyFolder(folder);
    throw Failure("cannot write " + current + ": " + CauseOf(error) +
                  (left.empty() ? "\nno file was changed" : left));
  }
}

std::string SpareName(std::string_view folder) {
  static unsigned count = 0;
  for (;;) {
    std::string name =
        JoinPath(folder, lazyplug::base::Cat(".plugcheck-", lazyplug::platform::ProcessId(), "-", ++count));
    if (!IsTaken(name)) return name;
  }
}

std::string SavedLike(const std::optional<std::string>& old, const std::string& text) {
  if (!old) return text;
  std::string saved = old->starts_with("\xEF\xBB\xBF") ? old->substr(0, 3) : "";
  const bool crlf = old->find("\r\n") != std::string::npos;
  for (const char c : text) saved.append(crlf && c == '\n', '\r') += c;
  return saved;
}

}  // namespace plugcheck
