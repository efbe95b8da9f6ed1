#include "platform/library.hpp"

#include <unistd.h>

#include "platform/library_faults.hpp"
#include "platform/macos/copies.hpp"
#include "platform/macos/dyld_errors.hpp"
#include "platform/macos/mach_o.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {
namespace {

#if defined(__x86_64__)
constexpr MachCpu kThisCpu = MachCpu::kX86_64;
#else
constexpr MachCpu kThisCpu = MachCpu::kArm64;
#endif

std::variant<EntryPoint, base::Fault> MapFile(const std::string& path) {
  const std::variant<EntryPoint, std::string> mapped = Dlopen(path);
  if (const auto* complaint = std::get_if<std::string>(&mapped))
    return ExplainDyld(path, *complaint, kThisCpu);
  return std::get<EntryPoint>(mapped);
}

}  // namespace

std::optional<base::Fault> CheckLibrary(const File& file) { return CheckMachO(file, kThisCpu); }

std::string ReadCxxAbi(const std::string& path) {
  return ReadTextSection(File(path), kThisCpu, "__lazyplug");
}

std::variant<std::string, base::Fault> native::LinkersName(const std::string& path) {
  std::error_code error;
  const std::string real = RealPath(path, error);
  return error ? path : real;
}

std::variant<EntryPoint, base::Fault> native::MapLibrary(const std::string& name,
                                                         const std::string& spelling) {
  if (spelling == name) return MapFile(name);
  // Beside the file if it can be, where @loader_path means the same. Once mapped, the copy needs no name.
  const File file(name);
  std::string copy = CopyInto(name.substr(0, name.rfind('/') + 1), file);
  if (copy.empty()) copy = CopyInto(TemporaryFolder(), file);
  if (copy.empty()) {
    return base::Fault{ErrorCode::kOutOfResources,
                       "its new library can be loaded only from a copy, and none could be written",
                       "make room in the plugin's folder or the temporary folder, or restart the program"};
  }
  std::variant<EntryPoint, base::Fault> mapped = MapFile(copy);
  unlink(copy.c_str());
  return mapped;
}

}  // namespace lazyplug::platform
