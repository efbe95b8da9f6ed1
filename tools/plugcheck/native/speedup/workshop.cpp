#include "plugcheck/native/speedup/workshop.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "plugcheck/native/program_file.hpp"
#include "plugcheck/native/speedup/run.hpp"
#include "plugcheck/support/failure.hpp"

namespace plugcheck::native {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<const char*, const char*> kRuntimeFiles[] = {
#include "runtime_files.inc"
};

constexpr char kOwnFolderMark[] = ".plugcheck";

}  // namespace

std::string CString(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      literal += static_cast<char>(byte);
    } else {
      literal += lazyplug::base::Cat("\\", byte / 64, byte / 8 % 8, byte % 8);
    }
  }
  return literal + '"';
}

Workshop::Workshop(const std::string& output, const std::string& name) {
  const char* compiler = std::getenv("CC");
  compiler_ = ShellWords(compiler != nullptr && *compiler != '\0' ? compiler : "cc", "CC");
  try {
    Run({.arguments = {compiler_.at(0), "--version"}});
  } catch (const std::exception& error) {
    throw Failure(std::string(error.what()) +
                  "; speedup builds its stubs with a C compiler: install one, or name it in CC");
  }
  try {
    result_ = fs::weakly_canonical(fs::absolute(output)) / name;
    Prepare();
  } catch (const fs::filesystem_error& error) {
    Discard();
    throw Failure("cannot write to " + output + ": " + error.code().message() + "; choose another --output");
  } catch (...) {
    Discard();
    throw;
  }
}

void Workshop::Prepare() {
  if (result_.string().find_first_of(":;$") != std::string::npos)
    throw Failure("the dynamic linker cannot be told of " + result_.string() +
                  ", which has ':', ';' or '$' in it; choose another --output");
  if (fs::exists(fs::symlink_status(result_)) && (fs::is_symlink(result_) || !IsLauncher(result_)))
    throw Failure(result_.string() +
                  " exists, and was not made by plugcheck speedup; choose another --output");
  const fs::path parent = result_.string() + ".lazy";
  for (fs::path each = parent; !fs::exists(each); each = each.parent_path()) made_.push_back(each);
  fs::create_directories(parent);
  std::string pattern = parent / "XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr)
    throw fs::filesystem_error("", std::error_code(errno, std::generic_category()));
  folder_ = pattern;
  fs::permissions(folder_, fs::status(parent).permissions());
  fs::create_directories(launcher().parent_path());
  Write(std::string("../") + kOwnFolderMark, "");
  for (const auto& [file, text] : kRuntimeFiles) Write(file, text);
}

Workshop::~Workshop() { Discard(); }

void Workshop::Discard() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
  for (const fs::path& each : made_) fs::remove(each, ignored);  // only if it is empty
}

void Workshop::Write(const std::string& name, const std::string& text) const {
  if (!(std::ofstream(work() / name, std::ios::binary) << text << std::flush))
    throw Failure("cannot write to " + work().string() + ": " + lazyplug::base::ErrnoText(errno));
}

void Workshop::Compile(const std::vector<std::string>& arguments) const {
  Invocation command{.arguments = compiler_, .variables = {"CCACHE_DISABLE=1"}, .folder = work()};
  command.arguments.insert(command.arguments.end(),
                           {"-std=gnu11", "-O2", "-w", "-fPIC", "-pipe", "-Wl,-z,noexecstack"});
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  const Outcome outcome = Run(command);
  if (!outcome.has_succeeded) {
    throw Failure("the C compiler " + outcome.end +
                  "; it needs the C library's headers and a linker. It says:\n" +
                  outcome.errors.substr(0, 2000));
  }
}

void Workshop::ClearFolder() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path() != work() && entry.path().filename() != kOwnFolderMark) fs::remove(entry);
  }
}

void Workshop::Publish() {
  std::error_code error;
  fs::rename(launcher(), result_, error);
  if (error) throw Failure("cannot write " + result_.string() + ": " + error.message());
  fs::remove_all(work(), error);
  const fs::path own = std::exchange(folder_, {});
  for (const fs::directory_entry& entry : fs::directory_iterator(own.parent_path(), error)) {
    if (entry.path() != own && fs::exists(entry.path() / kOwnFolderMark, error)) fs::remove_all(entry, error);
  }
}

}  // namespace plugcheck::native
