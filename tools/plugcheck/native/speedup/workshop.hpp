#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace plugcheck::native {

// The folders in which `speedup` builds. All is taken away again unless it is published.
//
//   DIR/NAME                    the launcher, once published
//   DIR/NAME.lazy/XXXXXX/       the stubs. Each run has its own, so a launcher never meets another's
//   DIR/NAME.lazy/XXXXXX/work/  sources and probes
class Workshop {
 public:
  // Throws Failure, as do the others.
  Workshop(const std::string& output, const std::string& name);
  Workshop(const Workshop&) = delete;
  ~Workshop();

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path work() const { return folder_ / "work"; }
  // Until it is published. It has the program's name.
  std::filesystem::path launcher() const { return work() / "bin" / result_.filename(); }
  std::string relative_folder() const { return folder_.lexically_relative(result_.parent_path()); }

  // Both are in `work`, which has the files of runtime/ and of core/lazylink.
  void Write(const std::string& name, const std::string& text) const;
  void Compile(const std::vector<std::string>& arguments) const;

  // Takes out the last stubs and the names that lead to them.
  void ClearFolder() const;
  // Moves the launcher to its place, and removes what earlier runs made.
  void Publish();

 private:
  void Prepare();
  void Discard();

  std::filesystem::path result_;
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> made_;  // folders that were not there, the deepest first
  std::vector<std::string> compiler_;
};

// A C string literal of any bytes.
std::string CString(std::string_view text);

}  // namespace plugcheck::native
