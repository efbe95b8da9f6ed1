#include "backends/descriptor.hpp"

#include <cstddef>

#include "backends/classes.hpp"
#include "base/text.hpp"
#include "manifest/records.hpp"
#include "manifest/signature.hpp"
#include "manifest/types.hpp"

namespace lazyplug::backends {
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
std::vector<T> Elements(const T* first, size_t count) {
  std::vector<T> elements(count);
  for (size_t i = 0; i < count; ++i) elements[i] = ElementAt(first, i);
  return elements;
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
          "make the two agree and rebuild, or install both from one build; then open a new registry"};
}

base::Fault Malformed(std::string_view part) {
  return {ErrorCode::kManifestMismatch, base::Cat("its library describes itself wrongly: ", part),
          "fill in the structs of lazyplug/plugin.h, each with its size"};
}

const void* ExtensionOf(const lazyplug_plugin& plugin, const char* id) {
  const bool has_any =
      plugin.size > offsetof(lazyplug_plugin, get_extension) && plugin.get_extension != nullptr;
  return has_any ? plugin.get_extension(id) : nullptr;
}

// Null if the plugin has none that is whole.
const lazyplug_dispatch* DispatchOf(const lazyplug_plugin& plugin) {
  const auto* dispatch = static_cast<const lazyplug_dispatch*>(ExtensionOf(plugin, LAZYPLUG_DISPATCH));
  const bool whole = dispatch != nullptr && dispatch->size > offsetof(lazyplug_dispatch, users) &&
                     dispatch->call != nullptr && dispatch->users != nullptr;
  return whole ? dispatch : nullptr;
}

// ", with Point{x: int, y: int},", as a library writes a record out.
std::string FieldsIn(const Signature& signature) {
  std::vector<std::string> records;
  for (const Record* record : manifest::RecordsIn(signature)) {
    std::vector<std::string> fields;
    fields.reserve(record->fields.size());
    for (const Parameter& field : record->fields)
      fields.push_back(base::Cat(field.name, ": ", field.type.ToString()));
    records.push_back(base::Cat(record->name, "{", base::Join(fields, ", "), "}"));
  }
  return records.empty() ? "" : base::Cat(", with ", base::Join(records, " and "), ",");
}

// The first, by name, of the library's that the manifest lacks.
template <class Exported, class Declared>
std::optional<std::string_view> FindUndeclared(const Exported& exported,
                                               const std::vector<Declared>& declared,
                                               std::string Declared::* key) {
  Exported rest = exported;
  for (const Declared& each : declared) rest.erase(each.*key);
  return rest.empty() ? std::nullopt : std::optional(rest.begin()->first);
}

}  // namespace

std::optional<base::Fault> Descriptor::CompareFunctions(const Manifest& manifest) {
  using manifest::Names;
  manifest::Records records(manifest);
  for (size_t i = 0; i < plugin_->function_count; ++i) {
    const char* name = ElementAt(plugin_->functions, i).name;
    if (!functions_.emplace(name, i).second)
      return Malformed(base::Cat("it exports ", base::Quote(name), " twice"));
  }
  for (const Manifest::Function& function : manifest.functions) {
    const auto found = functions_.find(function.name);
    if (found == functions_.end()) {
      return Mismatch(
          base::Cat("its manifest has the function '", function.name, "', and its library does not"));
    }
    const char* exported = ElementAt(plugin_->functions, found->second).signature;
    if (manifest::SpellsSameTypes(function.signature, exported)) continue;
    const std::optional<Signature> declared =
        manifest::ParseSignature(function.signature, Names::kRequired, nullptr, &records);
    if (!declared) continue;  // disabled, by a type of a later version
    const std::optional<Signature> actual =
        manifest::ParseSignature(exported, Names::kOptional, nullptr, &records);
    if (!actual || !manifest::Agrees(*declared, *actual)) {
      return Mismatch(base::Cat("'", function.name, "' is ", function.signature, FieldsIn(*declared),
                                " in its manifest, but ", exported, " in its library"));
    }
  }
  if (functions_.size() == manifest.functions.size()) return std::nullopt;
  if (const auto name = FindUndeclared(functions_, manifest.functions, &Manifest::Function::name))
    return Mismatch(
        base::Cat("its library has the function ", base::Quote(*name), ", and its manifest does not"));
  return std::nullopt;
}

std::optional<base::Fault> Descriptor::CompareInterfaces(const Manifest& manifest) {
  for (size_t i = 0; i < plugin_->interface_count; ++i) {
    const lazyplug_interface& provided = ElementAt(plugin_->interfaces, i);
    if (!tables_.emplace(provided.id, provided.table).second && AsClass(provided.table) != nullptr) {
      return base::Fault{ErrorCode::kManifestMismatch,
                         base::Cat("it provides two classes for ", base::Quote(provided.id)),
                         "put each in a plugin of its own, or let a constructor argument choose"};
    }
  }
  for (const Manifest::Provided& provided : manifest.provides) {
    if (tables_.contains(provided.id) || !provided.functions.empty()) continue;
    return Mismatch(base::Cat("its manifest provides '", provided.id, "', and its library does not"));
  }
  if (const auto id = FindUndeclared(tables_, manifest.provides, &Manifest::Provided::id))
    return Mismatch(base::Cat("its library provides ", base::Quote(*id), ", and its manifest does not"));
  return std::nullopt;
}

std::vector<lazyplug_function> Descriptor::Functions() const {
  return Elements(plugin_->functions, plugin_->function_count);
}

std::vector<lazyplug_interface> Descriptor::Interfaces() const {
  return Elements(plugin_->interfaces, plugin_->interface_count);
}

const void* Descriptor::Extension(const char* id) const { return ExtensionOf(*plugin_, id); }

Callee Descriptor::Function(std::string_view name) const {
  const size_t index = functions_.at(name);
  if (const Code code = ElementAt(plugin_->functions, index).call)
    return {.code = code, .takes_packed = takes_packed_};
  return {.dispatch = dispatch_->call, .user = dispatch_->users[index], .takes_packed = takes_packed_};
}

std::optional<base::Fault> Descriptor::Read(const lazyplug_plugin* descriptor, const Manifest& manifest) {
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
  plugin_ = descriptor;
  dispatch_ = DispatchOf(plugin);
  takes_packed_ = ExtensionOf(plugin, LAZYPLUG_PACKED_LISTS) != nullptr;
  if (!WellFormed(
          plugin.functions, plugin.function_count, kLeastFunctionSize, [&](const lazyplug_function& f) {
            return f.name != nullptr && f.signature != nullptr && (f.call != nullptr || dispatch_ != nullptr);
          })) {
    return Malformed("a function lacks its size, name, signature or code");
  }
  if (!WellFormed(plugin.interfaces, plugin.interface_count, kLeastInterfaceSize,
                  [](const lazyplug_interface& i) { return i.id != nullptr && i.table != nullptr; })) {
    return Malformed("an interface lacks its size, id or table");
  }
  well_formed_ = true;
  if (plugin.name != manifest.name) {
    return base::Fault{ErrorCode::kManifestMismatch,
                       base::Cat("its library is that of the plugin ", base::Quote(plugin.name)),
                       "correct the library's name in the manifest, or the name in the plugin's source"};
  }
  if (plugin.version != manifest.version) {
    return Mismatch(base::Cat("its manifest is for version ", manifest.version,
                              ", but its library is version ", plugin.version));
  }
  if (std::optional<base::Fault> fault = CompareFunctions(manifest)) return fault;
  return CompareInterfaces(manifest);
}

}  // namespace lazyplug::backends
