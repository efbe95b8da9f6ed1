#include "watch.hpp"

#include <iostream>
#include <lazyplug/registry.hpp>
#include <map>
#include <span>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Bytes = std::vector<std::byte>;
using Decode = std::tuple<int, int, Bytes>(std::span<const std::byte>);
using Encode = Bytes(int, int, Bytes);

std::string PluginFor(const lazyplug::Registry& registry, const fs::path& file) {
  for (const lazyplug::Manifest* manifest : registry.Providers("conv.functions/1")) {
    if (manifest->metadata["extensions"].Contains(ExtensionOf(file))) return manifest->name;
  }
  throw std::runtime_error("no plugin knows " + ExtensionOf(file));
}

void Convert(const lazyplug::Registry& registry, const fs::path& input, const fs::path& output) {
  const auto decode = registry.Function<Decode>(PluginFor(registry, input) + ".decode").value();
  const auto encode = registry.Function<Encode>(PluginFor(registry, output) + ".encode").value();
  const std::string file = Read(input);
  const auto [width, height, pixels] = decode(std::as_bytes(std::span(file))).value();
  const Bytes converted = encode(width, height, pixels).value();
  const fs::path draft = fs::path(output) += ".part";
  Write(draft, {reinterpret_cast<const char*>(converted.data()), converted.size()});
  fs::rename(draft, output);
}

// Returns whether any plugin is new or better.
bool Update(const lazyplug::Registry& registry, std::string& known_problems) {
  const lazyplug::Changes changes = registry.Rescan().value();
  for (const std::string& name : changes.added) std::cout << "added " << name << "\n";
  for (const std::string& name : changes.removed) std::cout << "removed " << name << "\n";
  for (const std::string& name : changes.changed) {
    const lazyplug::Result<void> reloaded = registry.Reload(name);
    std::cout << (reloaded ? "upgraded " + name : "kept the old " + name + ": " + reloaded.error().cause)
              << "\n";
  }
  std::string problems;
  for (const lazyplug::Problem& problem : changes.problems) problems += problem.message + "\n";
  if (std::exchange(known_problems, problems) != problems) std::cout << problems;
  return !changes.added.empty() || !changes.changed.empty();
}

}  // namespace

void Watch(const fs::path& plugins, const fs::path& from, const fs::path& to, std::string_view extension) {
  // Each format runs in a process of its own, so a file that crashes one is only an error.
  const auto registry =
      lazyplug::Registry::Open({.paths = {plugins}, .isolated = {"*"}, .timeout = 30s}).value();
  fs::create_directories(to);
  if (fs::equivalent(from, to)) throw std::runtime_error("the two folders must differ");
  std::cout << std::unitbuf << "watching " << from.string() << "\n";
  std::map<fs::path, fs::file_time_type> converted, failed;
  for (std::string problems;; std::this_thread::sleep_for(100ms)) {
    if (Update(registry, problems)) failed.clear();
    for (const fs::path& input : fs::directory_iterator(from)) {
      std::error_code gone;
      const fs::file_time_type time = fs::last_write_time(input, gone);
      auto is_in = [&](const auto& files) { return files.contains(input) && files.at(input) == time; };
      if (gone || is_in(converted) || is_in(failed)) continue;
      try {
        Convert(registry, input, to / input.filename().replace_extension(extension));
        converted[input] = time;
        std::cout << "converted " << input.filename().string() << "\n";
      } catch (const std::exception& error) {
        failed[input] = time;
        std::cout << input.filename().string() << ": " << error.what() << "\n";
      }
    }
  }
}
