#include "backends/library_choice.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "platform/cpu.hpp"
#include "platform/file.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"

namespace lazyplug::backends {

const Manifest::Variant* ChooseVariant(const Manifest& manifest) {
  if (manifest.variants.empty()) return nullptr;
  const std::vector<std::string> hidden = platform::SplitVariable("LAZYPLUG_CPU_DISABLE", ", ");
  auto supported = [&](const std::string& flag) {
    return std::ranges::count(hidden, flag) == 0 && platform::CpuSupports(flag);
  };
  for (const Manifest::Variant& variant : manifest.variants) {
    if (std::ranges::all_of(variant.cpu, supported)) return &variant;
  }
  return nullptr;
}

std::string LibraryPath(const Manifest& manifest, const std::string& library) {
  if (platform::IsAbsolute(library)) return library;
  auto beside = [&](std::string_view file) {
    return base::Cat(file.substr(0, file.rfind('/') + 1), library);
  };
  std::string path = beside(manifest.file);
  if (platform::StatusOf(path)) return path;
  std::error_code error;
  std::string other = beside(platform::RealPath(manifest.file, error));
  return !error && platform::StatusOf(other) ? other : path;
}

std::string ChosenLibraryPath(const Manifest& manifest) {
  const Manifest::Variant* variant = ChooseVariant(manifest);
  return LibraryPath(manifest, variant != nullptr ? variant->library : manifest.library);
}

}  // namespace lazyplug::backends
