#include "runtime/descriptor.hpp"

#include <algorithm>
#include <cstddef>

#include "base/text.hpp"
#include "manifest/signature.hpp"
#include "manifest/types.hpp"

namespace lazyplug::runtime {
namespace {

// The sizes in ABI 1. The structs may grow; these may not.
constexpr size_t kLeastPluginSize = offsetof(lazyplug_plugin, shutdown) + sizeof(void*);
constexpr size_t kLeastFunctionSize = offsetof(lazyplug_function, call) + sizeof(void*);
constexpr size_t kLeastInterfaceSize = offsetof(lazyplug_interface, table) + sizeof(void*);

// The elements of an array have the size that the plugin was compiled with.
template <class T>
const T& ElementAt(const T* first, size_t index) {
  return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) + index * first->size);
}

template <class T>
const T* FindElement(const T* first, size_t count, const char* T::* key, std::string_view wanted) {
  for (size_t i = 0; i < count; ++i) {
    if (ElementAt(first, i).*key == wanted) return &ElementAt(first, i);
  }
  return nullptr;
}

template <class T, class Complete>
bool WellFormed(const T* first, size_t count, size_t least_size, const Complete& complete) {
  if (count > 0 && (first == nullptr || first->size < least_size || first->size % alignof(T) != 0))
    return false;
  for (size_t i = 0; i < count; ++i) {
    if (ElementAt(first, i).size != first->size || !complete(ElementAt(first, i))) return false;
  }
  return true;
}

base::Fault Mismatch(std::string cause) {
  return {ErrorCode::kManifestMismatch, std::move(cause),
          "make the two agree and rebuild, or install both from one build; then restart the program"};
}

base::Fault Malformed(std::string_view part) {
  return {ErrorCode::kManifestMismatch, base::Cat("its library describes itself wrongly: ", part),
          "fill in the structs of lazyplug/plugin.h, each with its size"};
}

std::optional<base::Fault> CompareFunctions(const lazyplug_plugin& plugin, const Manifest& manifest) {
  using manifest::Names;
  for (const Manifest::Function& function : manifest.functions) {
    const lazyplug_function* exported = FindExport(plugin, function.name);
    if (exported == nullptr) {
      return Mismatch(
          base::Cat("its manifest has the function '", function.name, "', and its library does not"));
    }
    if (manifest::SpellsSameTypes(function.signature, exported->signature)) continue;
    const std::optional<Signature> declared = manifest::ParseSignature(function.signature, Names::kRequired);
    if (!declared) continue;  // disabled, by a type of a later version
    const std::optional<Signature> actual = manifest::ParseSignature(exported->signature, Names::kOptional);
    if (!actual || !manifest::Agrees(*declared, *actual)) {
      return Mismatch(base::Cat("'", function.name, "' is ", function.signature, " in its manifest, but ",
                                exported->signature, " in its library"));
    }
  }
  for (size_t i = 0; plugin.function_count > manifest.functions.size() && i < plugin.function_count; ++i) {
    const lazyplug_function& exported = ElementAt(plugin.functions, i);
    if (FindExport(plugin, exported.name) != &exported) {
      return Malformed(base::Cat("it exports ", base::Quote(exported.name), " twice"));
    }
    if (std::ranges::count(manifest.functions, exported.name, &Manifest::Function::name) == 0) {
      return Mismatch(base::Cat("its library has the function ", base::Quote(exported.name),
                                ", and its manifest does not"));
    }
  }
  return std::nullopt;
}

std::optional<base::Fault> CompareInterfaces(const lazyplug_plugin& plugin, const Manifest& manifest) {
  for (const Manifest::Provided& provided : manifest.provides) {
    if (FindTable(plugin, provided.id) != nullptr) continue;
    return Mismatch(base::Cat("its manifest provides '", provided.id, "', and its library does not"));
  }
  for (size_t i = 0; i < plugin.interface_count; ++i) {
    const char* id = ElementAt(plugin.interfaces, i).id;
    if (std::ranges::count(manifest.provides, id, &Manifest::Provided::id) > 0) continue;
    return Mismatch(base::Cat("its library provides ", base::Quote(id), ", and its manifest does not"));
  }
  return std::nullopt;
}

}  // namespace

const lazyplug_function* FindExport(const lazyplug_plugin& descriptor, std::string_view name) {
  return FindElement(descriptor.functions, descriptor.function_count, &lazyplug_function::name, name);
}

const lazyplug_interface* FindTable(const lazyplug_plugin& descriptor, std::string_view id) {
  return FindElement(descriptor.interfaces, descriptor.interface_count, &lazyplug_interface::id, id);
}

std::optional<base::Fault> CompareDescriptor(const lazyplug_plugin* descriptor, const Manifest& manifest) {
  if (descriptor == nullptr) return Malformed("the entry point returned NULL");
  const lazyplug_plugin& plugin = *descriptor;
  if (plugin.abi_version > LAZYPLUG_ABI_VERSION) {
    return base::Fault{ErrorCode::kNeedsNewerLazyplug,
                       base::Cat("its library has ABI ", plugin.abi_version,
                                 " and needs a newer lazyplug; this one has ABI ", LAZYPLUG_ABI_VERSION),
                       "upgrade the host, or build the plugin with the host's version of lazyplug"};
  }
  if (plugin.abi_version == 0 || plugin.size < kLeastPluginSize || plugin.name == nullptr ||
      plugin.version == nullptr) {
    return Malformed("the size, ABI version, name or version is missing");
  }
  if (plugin.name != manifest.name) {
    return base::Fault{ErrorCode::kManifestMismatch,
                       base::Cat("its library is that of the plugin ", base::Quote(plugin.name)),
                       "correct `library` in the manifest, or the name in the plugin's source"};
  }
  if (plugin.version != manifest.version) {
    return Mismatch(base::Cat("its manifest is for version ", manifest.version,
                              ", but its library is version ", plugin.version));
  }
  if (!WellFormed(plugin.functions, plugin.function_count, kLeastFunctionSize,
                  [](const lazyplug_function& f) {
                    return f.name != nullptr && f.signature != nullptr && f.call != nullptr;
                  })) {
    return Malformed("a function lacks its size, name, signature or code");
  }
  if (!WellFormed(plugin.interfaces, plugin.interface_count, kLeastInterfaceSize,
                  [](const lazyplug_interface& i) { return i.id != nullptr && i.table != nullptr; })) {
    return Malformed("an interface lacks its size, id or table");
  }
  if (std::optional<base::Fault> fault = CompareFunctions(plugin, manifest)) return fault;
  return CompareInterfaces(plugin, manifest);
}

}  // namespace lazyplug::runtime
