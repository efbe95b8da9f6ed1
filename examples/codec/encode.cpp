// encode [EXTENSION]: encodes standard input with the best codec for that extension, or lists the codecs.
// They are found through LAZYPLUG_PATH.
#include <iostream>
#include <iterator>
#include <lazyplug/registry.hpp>

#include "codec.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#ifdef WITH_BUILTIN_CODECS
#include <lazyplug/builtin/base64.hpp>
#include <lazyplug/builtin/hex.hpp>
#endif

namespace {

void List(const lazyplug::Registry& registry) {
  for (const auto& provider : registry.Providers<example_codec>()) {
    std::cout << provider.manifest().name << ": " << provider.manifest().description << "\n";
  }
}

void Encode(const lazyplug::Registry& registry, const std::string& extension) {
  auto handles = [&](const lazyplug::Manifest& manifest) {
    return manifest.metadata["extensions"].Contains(extension);
  };
  std::vector<lazyplug::Error> skipped;
  auto codec = registry.LoadBest<example_codec>(handles, &skipped).value();
  for (const lazyplug::Error& error : skipped) std::cerr << "warning: " << error.message << "\n";

  const std::vector<unsigned char> input(std::istreambuf_iterator<char>(std::cin), {});
  std::string output(codec->bound(codec.state(), input.size()), '\0');
  output.resize(codec->encode(codec.state(), input.data(), input.size(), output.data()));
  std::cout << output << "\n";
}

}  // namespace

int main(int argc, char** argv) try {
#ifdef _WIN32
  _setmode(0, _O_BINARY);  // or standard input loses its carriage returns, and ends at a Ctrl-Z
#endif
  lazyplug::Options options{.host = lazyplug::Host{.name = "encode", .version = "1.0.0"}};
#ifdef WITH_BUILTIN_CODECS
  options.builtin = {lazyplug::builtin::base64_plugin, lazyplug::builtin::hex_plugin};
#endif
  const auto registry = lazyplug::Registry::Open(options).value();
  for (const lazyplug::Problem& problem : registry.Problems()) std::cerr << problem.message << "\n";
  argc > 1 ? Encode(registry, argv[1]) : List(registry);
} catch (const lazyplug::Exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
