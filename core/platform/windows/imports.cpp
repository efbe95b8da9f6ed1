#include "platform/windows/imports.hpp"

#include <memory>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"
#include "platform/windows/pe.hpp"

namespace lazyplug::platform::windows {
namespace {

// The file that Windows would load from one of `folders`. Empty if it has one of that name already.
std::string FindUnloaded(const std::string& name, std::initializer_list<std::string> folders) {
  if (GetModuleHandleW(Wide(name).c_str()) != nullptr) return "";
  for (const std::string& folder : folders) {
    if (std::string path = base::Cat(folder, "/", name); StatusOf(path)) return path;
  }
  return "";
}

std::optional<base::Fault> BlameImportOf(const std::string& path, const std::string& subject,
                                         const std::string& home, std::set<std::string>& seen) {
  for (const auto& [name, functions] : PeFile(File(path)).Imports()) {
    const std::string own = FindUnloaded(name, {home, ProgramDirectory()});
    if (!own.empty() && seen.insert(own).second) {
      if (const std::optional<base::Fault> fault = CheckLibrary(File(own)))
        return base::Fault{ErrorCode::kLoadFailed,
                           base::Cat(subject, " needs ", own, ", which ", fault->cause), "reinstall " + own};
      if (std::optional<base::Fault> fault =
              BlameImportOf(own, base::Cat("its library needs ", own, ", which"), home, seen))
        return fault;
    }
    const std::unique_ptr<HINSTANCE__, decltype(&FreeLibrary)> module(
        own.empty() ? LoadLibraryExW(Wide(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
                    : LoadLibraryExW(SystemPath(own).c_str(), nullptr, kDllSearch),
        &FreeLibrary);
    if (!module && own.empty() && GetLastError() == ERROR_MOD_NOT_FOUND) {
      return base::Fault{
          ErrorCode::kLibraryDependencyMissing, base::Cat(subject, " needs ", name, ", which was not found"),
          "put it beside the plugin or beside the program; PATH and the working directory are not searched"};
    }
    for (const std::string& function : functions) {
      if (!module || GetProcAddress(module.get(), function.c_str()) != nullptr) continue;
      const std::string found = PlainPath(FileOfModule(module.get()));
      return base::Fault{
          ErrorCode::kUndefinedSymbol,
          base::Cat(subject, " needs the symbol ", Demangle(function), ", which ", found, " lacks"),
          base::Cat("use the ", name,
                    " that the plugin was built with; a process has only one of each name")};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<base::Fault> BlameImport(const std::string& library) {
  std::set<std::string> seen{library};
  return BlameImportOf(library, "its library", library.substr(0, library.rfind('/')), seen);
}

}  // namespace lazyplug::platform::windows
