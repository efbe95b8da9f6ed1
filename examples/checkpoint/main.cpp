// An example host: quantizes the matrices of a checkpoint with plugins, and shows that only those it called
// were loaded.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <lazyplug/registry.hpp>
#include <string>

#include "checkpoint.hpp"
#include "report.hpp"
#include "scheme.hpp"

int main(int argc, char** argv) {
  CLI::App app(
      "Quantizes the matrices of a checkpoint, and prints the size and SQNR of each. Writes no file.");
  std::string path;
  std::string scheme_name = "int8";
  const CLI::Option* file =
      app.add_option("file", path, "A .safetensors file; without one, weights are generated");
  app.add_option("-s,--scheme", scheme_name, "How to quantize")
      ->check(CLI::IsMember(SchemeNames()))
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  try {
    const Checkpoint checkpoint = *file ? OpenSafetensors(path) : GenerateCheckpoint();
    const lazyplug::Registry registry = lazyplug::Registry::Open().value();
    for (const lazyplug::Problem& problem : registry.Problems())
      std::fprintf(stderr, "%s\n", problem.message.c_str());
    const Scheme scheme = BindScheme(registry, scheme_name);

    std::printf("Weights: %s\n",
                *file ? Printable(path).c_str() : "generated, since no .safetensors file was named");
    std::printf("Scheme:  %s\n", scheme.description.c_str());
    std::printf("Plugins: %zu found, %zu loaded so far\n\n", registry.Names().size(),
                registry.Loaded().size());
    const size_t failures = ReportTensors(registry, checkpoint, scheme);
    ReportPlugins(registry);
    if (failures == 0) return 0;
    std::fflush(stdout);
    std::fprintf(stderr, "error: %zu of the matrices could not be quantized\n", failures);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return 1;
}
