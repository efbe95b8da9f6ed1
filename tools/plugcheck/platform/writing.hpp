// The steps by which support/writer.cpp changes files. All but the two that remove throw std::system_error.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace plugcheck::platform {

class OutputFile {
 public:
  enum class Mode { kExisting, kNew, kNewAndPrivate };

  OutputFile(const std::string& path, Mode mode);

  // Gives this new file the owner, mode and attributes of `file`. False if an exchange would still lose any
  // of them, or a hard link.
  bool Imitate(const std::string& file);
  // Takes back the rights that Imitate gave to others.
  void MakePrivate();
  // Makes `bytes` its whole content, and closes it.
  void Fill(std::string_view bytes, bool sync);

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

// kUnsupported is the answer of a file system such as NFS. After kUnexpected, a file has come or gone.
enum class Renaming { kDone, kUnsupported, kUnexpected };

// Swaps two files of one folder. `spare` may get another name.
Renaming Exchange(std::string& spare, const std::string& file);
Renaming RenameUnlessTaken(const std::string& from, const std::string& to);
void Rename(const std::string& from, const std::string& to);

// False if it was there already.
bool MakeFolder(const std::string& path);
std::error_code RemoveFile(const std::string& path);
std::error_code RemoveEmptyFolder(const std::string& path);

// While it lives, Ctrl-C and its like wait; then they end the process. There is one at a time.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  ~HeldSignals();

  bool OneCame() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace plugcheck::platform
