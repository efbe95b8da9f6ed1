// check_plugin MANIFEST LIBRARY [DEVICE]: fails, with a compiler's kind of message, if a registry would
// refuse the pair. It maps the library and asks it to describe itself. It runs no `init`, so it needs no
// other plugin.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/text.hpp"
#include "catalog/entry.hpp"
#include "check/differences.hpp"
#include "platform/library.hpp"
#include "platform/path.hpp"

namespace lazyplug::check {
namespace {

void Say(std::string_view place, std::string_view severity, std::string_view cause, std::string_view remedy) {
  std::fputs(base::Cat(place, ": ", severity, ": ", cause, "\n", remedy, "\n\n").c_str(), stderr);
}

void GiveUpLater(const std::string& library) {
  std::thread([library] {
    std::this_thread::sleep_for(std::chrono::minutes(1));
    Say(library, "error", "it has not loaded after a minute", "Do no work in static constructors.");
    std::_Exit(1);
  }).detach();
}

bool Check(const std::string& manifest, const std::string& library, std::string_view device_name) {
  const catalog::Entry entry = catalog::ReadEntry(manifest);
  bool sound = true;
  for (const manifest::Diagnostic& each : entry.diagnostics) {
    // A registry allows for the types of later versions, but this one's headers build the plugin.
    const bool harmless = each.kind == manifest::Diagnostic::Kind::kUnknownKey;
    Say(catalog::Place(entry, each.position), harmless ? "warning" : "error", each.message, each.help);
    sound = sound && harmless;
  }
  if (entry.fatal() != nullptr) return false;
  if (!entry.manifest.python.empty()) {
    Say(catalog::Place(entry, entry.manifest.library_position), "error", "a plugin in Python has no library",
        "Remove `python`, or build nothing for it.");
    return false;
  }
  const auto device = std::ranges::find(entry.manifest.devices, device_name, &Manifest::Device::name);
  if (!device_name.empty() && device == entry.manifest.devices.end()) {
    Say(manifest, "error", base::Cat("it has no usable [devices.", device_name, "]"), "Run plugcheck on it.");
    return false;
  }

  GiveUpLater(library);
  const std::variant<platform::EntryPoint, base::Fault> opened = platform::OpenLibrary(library);
  if (const auto* fault = std::get_if<base::Fault>(&opened)) {
    // A run path may be meant for the place of installation, and a driver may be on other machines only.
    const bool may_load_elsewhere = fault->code == ErrorCode::kLibraryDependencyMissing;
    Say(library, may_load_elsewhere ? "warning: not compared with its manifest" : "error", fault->cause,
        fault->remedy);
    return sound && may_load_elsewhere;
  }
  const lazyplug_plugin* descriptor = std::get<platform::EntryPoint>(opened)();
  const std::vector<Difference> differences = device_name.empty()
                                                  ? FindDifferences(descriptor, entry.manifest)
                                                  : FindDifferences(descriptor, entry.manifest, *device);
  for (const Difference& each : differences)
    Say(catalog::Place(entry, each.position), "error", each.cause, each.remedy);
  return sound && differences.empty();
}

}  // namespace
}  // namespace lazyplug::check

int main(int argc, char** argv) {
  using lazyplug::platform::Absolute;
  if (argc != 3 && argc != 4) return std::fputs("Usage: check_plugin MANIFEST LIBRARY [DEVICE]\n", stderr), 2;
  try {
    // Past the library's static destructors, which may expect a host.
    std::_Exit(lazyplug::check::Check(Absolute(argv[1]), Absolute(argv[2]), argc == 4 ? argv[3] : "") ? 0
                                                                                                      : 1);
  } catch (const std::exception& thrown) {
    lazyplug::check::Say(argv[2], "error", "it threw while describing itself", thrown.what());
    std::_Exit(1);
  }
}
