#include "core/support/puppets.hpp"

#include <map>

namespace lazyplug::test {
namespace {

// By plugin name. Never destroyed, for the tests of exit.
std::map<std::string, Puppet>& Puppets() {
  static auto& puppets = *new std::map<std::string, Puppet>;
  return puppets;
}

// `init` follows the entry point on the same thread.
thread_local Puppet* described_puppet = nullptr;

struct PuppetState {
  explicit PuppetState(Context given) : puppet(*described_puppet), context(given) { puppet.init(context); }
  ~PuppetState() { puppet.shutdown(context); }
  int64_t Run(int64_t x) const { return puppet.run(context, x); }

  Puppet& puppet;
  Context context;
};

constexpr Greeter kPuppetGreeter = {
    sizeof(Greeter), [](void* state) { return static_cast<PuppetState*>(state)->puppet.name.c_str(); }};

}  // namespace

PuppetSandbox::~PuppetSandbox() { Puppets().clear(); }

Puppet& PuppetSandbox::Add(const std::string& name, const std::string& tables, const std::string& version) {
  Write(name + ".toml",
        ManifestOf(name, tables + "\n[functions.run]\nsignature = \"(x: int) -> int\"\n", version));
  Write(Library(name), Fixture(Library("puppet")));
  Puppet& puppet = Puppets()[name] = {name, version};
  puppet.builder = std::make_unique<PluginBuilder>(puppet.name.c_str(), puppet.version.c_str());
  puppet.builder->State<PuppetState>();
  puppet.builder->Export<&PuppetState::Run>("run");
  if (tables.find("[provides.'test.greeter") != std::string::npos) puppet.builder->Provide(kPuppetGreeter);
  return puppet;
}

extern "C" [[gnu::visibility("default")]] const lazyplug_plugin* describe_puppet(const char* library) {
  for (auto& [name, puppet] : Puppets()) {
    if (PathOf(library).filename() != Library(name)) continue;
    described_puppet = &puppet;
    return puppet.builder->Finish();
  }
  return nullptr;
}

}  // namespace lazyplug::test
