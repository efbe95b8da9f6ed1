#include "plugcheck/python/speedup/engine.hpp"

#include "plugcheck/platform/programs.hpp"
#include "plugcheck/support/failure.hpp"

namespace plugcheck::speedup {

std::map<std::string, std::string> EngineFiles() {
  return {
#include "engine_files.inc"
  };
}

std::string RunEngine(const std::string& python, const std::string& job) {
  auto outcome = platform::RunProgram({python, "-I", "-B", "-c", EngineFiles().at("launch.py")}, job);
  if (!outcome) throw Failure("cannot run " + python + "; name the package's interpreter with --python");
  const platform::Ending& ending = outcome->ending;
  if (!ending.crash.empty()) throw Failure(python + " was ended by " + ending.crash);
  if (ending.status != 0)
    throw Failure(python + " exited with " + std::to_string(ending.status) + "; nothing was changed");
  return std::move(outcome->output);
}

}  // namespace plugcheck::speedup
