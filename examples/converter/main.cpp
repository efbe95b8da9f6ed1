// Converts an image. Each format is a plugin in `plugins` beside the program, and loads only if it is used.
#include <charconv>
#include <filesystem>
#include <iostream>
#include <lazyplug/registry.hpp>

#include "files.hpp"
#include "format.hpp"
#include "process.hpp"
#include "watch.hpp"

namespace {

void PrintHelp(const lazyplug::Registry& registry, std::ostream& out) {
  out << "Usage: convert_image INPUT OUTPUT [QUALITY]\n"
         "       convert_image --watch FROM_FOLDER TO_FOLDER EXTENSION\n\n"
         "The extensions choose the formats. Colours have 8 bits, and no metadata is kept.\n\n";
  for (const auto& provider : registry.Providers<conv::Format>()) {
    out << provider.manifest().description << ":";
    if (const auto* extensions =
            provider.manifest().metadata["extensions"].get_if<lazyplug::Literal::List>()) {
      for (const lazyplug::Literal& extension : *extensions) {
        if (const auto* text = extension.get_if<std::string>()) out << " " << *text;
      }
    }
    out << "\n";
  }
}

std::shared_ptr<conv::Format> FormatOf(const lazyplug::Registry& registry, const fs::path& file,
                                       const conv::Settings& settings) {
  const std::string extension = ExtensionOf(file);
  auto handles = [&](const lazyplug::Manifest& manifest) {
    return manifest.metadata["extensions"].Contains(extension);
  };
  return registry.CreateBest<conv::Format>(handles, settings).value();
}

// Puts the file's name before the reason of a failure.
auto About(const fs::path& file, const auto& work) try {
  return work();
} catch (const fs::filesystem_error& error) {
  throw std::runtime_error(file.string() + ": " + error.code().message());
} catch (const std::exception& error) {
  throw std::runtime_error(file.string() + ": " + error.what());
}

void Convert(const lazyplug::Registry& registry, const fs::path& input, const fs::path& output,
             const conv::Settings& settings) {
  const auto reader = About(input, [&] { return FormatOf(registry, input, settings); });
  const auto writer = About(output, [&] { return FormatOf(registry, output, settings); });
  const conv::Image image = About(input, [&] { return reader->Decode(Read(input)); });
  About(output, [&] { Write(output, writer->Encode(image)); });
}

bool ParseNumber(std::string_view text, int& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

int main(int argc, char** argv) try {
  const fs::path plugins = ThisProgram().parent_path() / "plugins";
  const auto registry = lazyplug::Registry::Open({.paths = {plugins}}).value();
  for (const lazyplug::Problem& problem : registry.Problems()) std::cerr << problem.message << "\n";

  const std::vector<fs::path> args = Arguments(argc, argv);
  conv::Settings settings;
  if (args.size() == 1 && args[0] == "--help") {
    PrintHelp(registry, std::cout);
  } else if (args.size() == 4 && args[0] == "--watch") {
    Watch(plugins, args[1], args[2], args[3].string());
  } else if (args.size() == 2 || (args.size() == 3 && ParseNumber(args[2].string(), settings.quality))) {
    Convert(registry, args[0], args[1], settings);
  } else {
    PrintHelp(registry, std::cerr);
    return 2;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
