// It does no work, so that a call's whole cost is lazyplug's.
#include <csignal>
#include <lazyplug/plugin.hpp>

namespace {

void Nothing() {}
void Crash() { std::raise(SIGKILL); }  // any other signal may be slowed by a core dump
void Take(const lazyplug::Tensor&) {}
void Change(const lazyplug::MutableTensor&) {}
lazyplug::Tensor Give(lazyplug::Context context, int64_t bytes) {
  return context.NewTensor(lazyplug::kUint8, {bytes});
}

}  // namespace

LAZYPLUG_PLUGIN(living, "1.0.0", plugin) {
  plugin.Export<Nothing>("nothing");
  plugin.Export<Crash>("crash");
  plugin.Export<Take>("take");
  plugin.Export<Change>("change");
  plugin.Export<Give>("give");
}
