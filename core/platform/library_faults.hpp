// What may be wrong with a library, in the same words on every system.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/fault.hpp"
#include "platform/file.hpp"

namespace lazyplug::platform {

// For the checks of a file. These causes have no subject, as in "is empty".

// Whether it is missing, cannot be opened or is empty.
std::optional<base::Fault> CheckOpened(const File& file);
bool IsInside(const File& file, uint64_t offset, uint64_t size);
base::Fault DamagedLibrary(std::string_view how);
base::Fault CutShort(const File& file);
// It does not begin as `format` does, which is "an ELF file" or the like.
base::Fault NotOfFormat(const File& file, std::string_view format);
// `which` is "AArch64", "a 32-bit machine" or the like.
base::Fault ForOtherMachine(std::string_view which, std::string_view here);

// For OpenLibrary. These speak of "its library".

base::Fault OfItsLibrary(base::Fault fault);
base::Fault MissingDependency(std::string_view library, std::string remedy);
// `cause` is that of a check.
base::Fault UnfitDependency(std::string_view library, std::string_view cause);
base::Fault UndefinedSymbol(std::string_view needed_by, std::string_view symbol);
base::Fault NoRoomToLoad(std::string_view complaint);
base::Fault RefusedByLinker(std::string_view complaint);
base::Fault NoEntryPoint();

}  // namespace lazyplug::platform
