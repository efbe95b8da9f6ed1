#include "plugcheck/python/settings.hpp"

#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::python {

void Settings::Declare(Options& options) {
  options.push_back(
      PathOption({"--search-path", &search_paths_,
                  "Follow Python imports into the packages in this folder; may repeat", "DIR"}));
  options.push_back({.name = "--python-version",
                     .target = &python_version_,
                     .help = "The Python to simulate; 3.12 by default",
                     .choices = {std::begin(kPythonVersions), std::end(kPythonVersions)}});
}

PackageOptions Settings::ForPackage(const Config& config) const {
  PackageOptions options{search_paths_.empty() ? config.search_paths : search_paths_};
  options.exclude = [&config](const std::string& path) { return config.Excludes(path); };
  options.python_minor = ForSimulator(config).python_minor;
  return options;
}

SimulatorOptions Settings::ForSimulator(const Config& config) const {
  const std::string& version = python_version_.empty() ? config.python_version : python_version_;
  return version.empty() ? SimulatorOptions{}
                         : SimulatorOptions{std::stoi(version.substr(version.find('.') + 1)), true};
}

void CheckEntry(const Package& package, const std::string& entry, const std::string& context) {
  const std::size_t colon = entry.find(':');
  if (colon != std::string::npos && !IsIdentifier(entry.substr(colon + 1))) {
    throw Failure(context + ": " + Quoted(entry) + " is neither MODULE nor MODULE:NAME");
  }
  const std::string module = entry.substr(0, colon);
  if (package.Owns(module) && package.Find(module) != nullptr) return;
  std::string message = context + ": the package has no module " + Quoted(module);
  if (!package.modules().empty())
    message += "; give a full name, such as " + Quoted(package.modules().front()->name);
  throw Failure(message);
}

}  // namespace plugcheck::python
