// The one way in which plugcheck changes the user's files.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plugcheck {

inline constexpr char kChangedMeanwhile[] = "it changed while plugcheck was running; run the command again";

struct FileChange {
  std::string path;
  std::string bytes;
  // What the command read there, and so may replace. With none, there must be no file.
  std::optional<std::string> old = {};
  // It holds nobody's work, and running programs read it. So `old` is not compared, and the file is replaced
  // by rename even if that loses a hard link or its owner.
  bool is_cache = false;
};

// Makes all the changes and their folders, or none. A file keeps its owner, mode, extended attributes and
// links, and is never replaced unless it still holds `old`. Throws Failure. No other thread may be running,
// since that one could take a signal.
void WriteFiles(const std::vector<FileChange>& changes);

// A path in `folder` that nothing has, for a hidden file of ours.
std::string SpareName(std::string_view folder);

// Generated text, with the byte order mark and the line ends that git or an editor gave its earlier version.
std::string SavedLike(const std::optional<std::string>& old, const std::string& text);

}  // namespace plugcheck
