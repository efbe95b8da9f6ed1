// All that there is of this folder on a system whose programs are not ELF.

#include <algorithm>
#include <string_view>

#include "platform/file.hpp"
#include "plugcheck/native/program_subject.hpp"
#include "plugcheck/native/speedup/speedup.hpp"
#include "plugcheck/platform/programs.hpp"
#include "plugcheck/support/failure.hpp"

namespace plugcheck {
namespace {

[[noreturn]] void RefuseProgram(const std::string& path, const std::string& what) {
  throw Failure(path + ": " + what +
                " reads ELF files, and is only for Linux; run it there, on a Linux build");
}

class RefusedProgram : public Subject {
 public:
  bool Accepts(const std::string& path) const override {
    // ELF, PE, Mach-O, and Apple's universal files.
    constexpr std::string_view kStarts[] = {"\177ELF", "MZ", "\xCF\xFA\xED\xFE", "\xCA\xFE\xBA"};
    char start[4] = {};
    const lazyplug::platform::File file(platform::FindProgram(path));
    if (path.ends_with(".py") || path.ends_with(".toml") || !file.ok() ||
        !file.ReadAt(0, start, sizeof start))
      return false;
    return std::ranges::any_of(
        kStarts, [&](auto each) { return std::string_view(start, sizeof start).starts_with(each); });
  }

  std::string DefaultEntry(const std::vector<std::string>& paths) const override { return paths.front(); }

  DependencyGraph ReadGraph(const std::vector<std::string>& paths, const Config& /*config*/) override {
    RefuseProgram(paths.front(), "the graph of a program or library");
  }
};

}  // namespace

std::unique_ptr<Subject> MakeProgramSubject() { return std::make_unique<RefusedProgram>(); }

native::Result native::SpeedUp(const Request& request) {
  RefuseProgram(request.program, "speedup for a program");
}

}  // namespace plugcheck
