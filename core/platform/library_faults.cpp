#include "platform/library_faults.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "platform/library.hpp"

namespace lazyplug::platform {

std::optional<base::Fault> CheckOpened(const File& file) {
  if (file.missing()) {
    return base::Fault{ErrorCode::kLibraryMissing, "does not exist",
                       "build or install it, or correct the library's name in the manifest"};
  }
  if (IsShortage(file.error())) return base::Shortage("cannot be opened now: " + file.WhyNot());
  if (!file.ok()) {
    return base::Fault{ErrorCode::kLibraryDamaged, "cannot be opened: " + file.WhyNot(),
                       "put a readable shared library there"};
  }
  if (file.size() == 0) return DamagedLibrary("is empty");
  return std::nullopt;
}

bool IsInside(const File& file, uint64_t offset, uint64_t size) {
  return offset <= file.size() && size <= file.size() - offset;
}

base::Fault DamagedLibrary(std::string_view how) {
  return {ErrorCode::kLibraryDamaged, std::string(how), "reinstall or rebuild the plugin"};
}

base::Fault CutShort(const File& file) {
  return DamagedLibrary(base::Cat("is cut short, after ", file.size(), " bytes"));
}

base::Fault NotOfFormat(const File& file, std::string_view format) {
  std::array<char, 16> start{};
  if (!file.ReadAt(0, start.data(), std::min<uint64_t>(start.size(), file.size())))
    return DamagedLibrary("cannot be read");
  return DamagedLibrary(start == decltype(start){} ? "is filled with zeros" : base::Cat("is not ", format));
}

base::Fault ForOtherMachine(std::string_view which, std::string_view here) {
  return {ErrorCode::kWrongMachine, base::Cat("is for ", which, ", and this machine is ", here),
          base::Cat("install a build of the plugin for ", here)};
}

base::Fault OfItsLibrary(base::Fault fault) {
  fault.cause.insert(0, "its library ");
  return fault;
}

base::Fault MissingDependency(std::string_view library, std::string remedy) {
  return {ErrorCode::kLibraryDependencyMissing,
          base::Cat("its library needs ", library, ", which was not found"), std::move(remedy)};
}

base::Fault UnfitDependency(std::string_view library, std::string_view cause) {
  return {ErrorCode::kLoadFailed, base::Cat("its library needs ", library, ", which ", cause),
          base::Cat("reinstall ", library)};
}

base::Fault UndefinedSymbol(std::string_view needed_by, std::string_view symbol) {
  return {ErrorCode::kUndefinedSymbol,
          base::Cat(needed_by, " needs the symbol ", symbol, ", which nothing defines"),
          "link the plugin against the library that defines it"};
}

base::Fault NoRoomToLoad(std::string_view complaint) {
  return base::Shortage(base::Cat("its library cannot be loaded now: ", complaint));
}

base::Fault RefusedByLinker(std::string_view complaint) {
  return {ErrorCode::kLoadFailed, base::Cat("the dynamic linker refused its library: ", complaint),
          "rebuild the plugin for this system"};
}

base::Fault NoEntryPoint() {
  return {ErrorCode::kNoEntryPoint, base::Cat("its library does not export ", kEntrySymbol),
          "define it with LAZYPLUG_PLUGIN or LAZYPLUG_ENTRY, and rebuild"};
}

}  // namespace lazyplug::platform
