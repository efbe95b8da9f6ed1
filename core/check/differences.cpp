#include "check/differences.hpp"

#include <algorithm>
#include <lazyplug/detail/guard.hpp>
#include <map>
#include <set>

#include "backends/descriptor.hpp"
#include "base/text.hpp"
#include "check/signature_text.hpp"
#include "manifest/devices.hpp"
#include "manifest/records.hpp"

namespace lazyplug::check {
namespace {

using base::Cat;

// For text in which `bytes` had to become `list[int]`.
std::string_view HintAtBytes(std::string_view declared, std::string_view mended) {
  auto count = [](std::string_view text, std::string_view word) {
    size_t found = 0;
    for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++found;
    return found;
  };
  const bool mistaken = count(declared, "bytes") > count(mended, "bytes") &&
                        count(declared, "list[int]") < count(mended, "list[int]");
  return mistaken ? "In C++, bytes is a vector or a span of std::byte; one of uint8_t is list[int].\n" : "";
}

// Asks the loader about one pair of signatures, as if the plugin had no other function.
class Judge {
 public:
  explicit Judge(Manifest manifest) : manifest_(std::move(manifest)) { manifest_.provides.clear(); }

  bool operator()(const std::string& declared, const std::string& exported) {
    // The loader would only disable a function whose type it does not know.
    manifest::Records records(manifest_);
    if (!Parse(declared, records) && Parse(exported, records)) return false;
    auto never_called = [](const lazyplug_context*, const lazyplug_value*, lazyplug_value*) { return 0; };
    const lazyplug_function function{sizeof function, "f", exported.c_str(), never_called};
    const lazyplug_plugin plugin{.size = sizeof plugin,
                                 .abi_version = LAZYPLUG_ABI_VERSION,
                                 .name = manifest_.name.c_str(),
                                 .version = manifest_.version.c_str(),
                                 .functions = &function,
                                 .function_count = 1};
    manifest_.functions = {{.name = "f", .signature = declared}};
    return !backends::Descriptor().Read(&plugin, manifest_);
  }

  // Reports each record of the code's that the manifest lacks or has otherwise, and goes on as if it were
  // mended.
  void MendRecords(const std::string& exported, std::vector<Difference>& found) {
    manifest::Records records(manifest_);
    const std::optional<Signature> signature = Parse(exported, records);
    if (!signature) return;
    for (const Record* record : manifest::RecordsIn(*signature)) {
      if (compared_.insert(record->name).second) MendRecord(*record, found);
    }
  }

 private:
  static std::optional<Signature> Parse(std::string_view text, manifest::Records& records) {
    return manifest::ParseSignature(text, manifest::Names::kOptional, nullptr, &records);
  }

  // A field keeps its default if that still fits.
  void MendRecord(const Record& record, std::vector<Difference>& found) {
    using Field = Manifest::Record::Field;
    auto declared = std::ranges::find(manifest_.records, record.name, &Manifest::Record::name);
    const bool missing = declared == manifest_.records.end();
    if (missing) declared = manifest_.records.insert(declared, {.name = record.name});
    bool same = !missing && declared->fields.size() == record.fields.size();
    std::vector<Field> fields;
    std::string_view hint;
    std::string lines = Cat("[records.", record.name, "]");
    for (const Parameter& field : record.fields) {
      const auto old = std::ranges::find(declared->fields, field.name, &Field::name);
      const bool is_new = old == declared->fields.end();
      std::string type = field.type.ToString();
      if (!is_new) {
        constexpr std::string_view kName = "x: ";
        type = RedeclareParameter(Cat(kName, old->type), type, std::ref(*this)).substr(kName.size());
        if (hint.empty()) hint = HintAtBytes(old->type, type);
      }
      same = same && !is_new && type == old->type;
      fields.push_back({field.name, type});
      lines += Cat("\n", field.name, " = ", AsTomlString(fields.back().type));
    }
    if (same) return;
    declared->fields = std::move(fields);
    found.push_back(
        {declared->position,
         Cat("the record '", record.name, missing ? "' is not declared" : "' has other fields in the code"),
         Cat(hint,
             missing
                 ? "Add this:\n"
                 : "Change the code, or write this, with a default for each field that callers leave out:\n",
             lines)});
  }

  Manifest manifest_;
  std::set<std::string> compared_;
};

void CompareIdentity(const lazyplug_plugin& plugin, const Manifest& manifest,
                     std::vector<Difference>& found) {
  if (plugin.name != manifest.name) {
    found.push_back({manifest.name_position, Cat("the code calls the plugin ", base::Quote(plugin.name)),
                     Cat("Call it ", manifest.name, " there, or rename the manifest and its `name`.")});
  }
  if (plugin.version != manifest.version) {
    found.push_back({manifest.version_position,
                     Cat("the version is ", manifest.version, " here, but ", plugin.version, " in the code"),
                     Cat("Change the code, or write:\nversion = ", AsTomlString(plugin.version))});
  }
}

void CompareFunctions(const std::vector<lazyplug_function>& exported, const Manifest& manifest,
                      std::vector<Difference>& found) {
  Judge agree(manifest);
  std::map<std::string_view, const Manifest::Function*> left;
  for (const Manifest::Function& declared : manifest.functions) left[declared.name] = &declared;
  for (const lazyplug_function& function : exported) {
    const auto declared = left.extract(function.name);
    const std::string before = declared ? declared.mapped()->signature : "() -> None";
    if (declared && agree(before, function.signature)) continue;
    agree.MendRecords(function.signature, found);
    // A default that a mended record no longer allows is for that record's lines to restore.
    if (declared && agree(WithoutDefaults(before), function.signature)) continue;
    const std::string code = WithoutFields(function.signature);
    const std::string mended = Redeclare(before, code, std::ref(agree));
    const std::string lines = Cat("[functions.", function.name, "]\nsignature = ", AsTomlString(mended));
    if (declared) {
      found.push_back({declared.mapped()->position,
                       Cat("'", function.name, "' is ", before, " here, but ", code, " in the code"),
                       Cat(HintAtBytes(before, mended), "Change the code, or write:\n", lines)});
    } else {
      found.push_back({{},
                       Cat("the code exports ", base::Quote(function.name), ", which is not declared"),
                       "Add this, with better names for the parameters:\n" + lines});
    }
  }
  for (const auto& [name, declared] : left) {
    found.push_back({declared->position, Cat("the code does not export '", name, "'"),
                     Cat("Export it, or remove [functions.", name, "].")});
  }
}

void CompareInterfaces(const std::vector<lazyplug_interface>& provided, const Manifest& manifest,
                       std::vector<Difference>& found) {
  std::map<std::string_view, Position> left;
  for (const Manifest::Provided& declared : manifest.provides) {
    if (declared.functions.empty()) left[declared.id] = declared.position;
  }
  for (const lazyplug_interface& each : provided) {
    if (left.erase(each.id) > 0 ||
        std::ranges::count(manifest.provides, each.id, &Manifest::Provided::id) > 0)
      continue;
    found.push_back({{},
                     Cat("the code provides ", base::Quote(each.id), ", which is not declared"),
                     Cat("Add this:\n[provides.", AsTomlString(each.id), "]")});
  }
  for (const auto& [id, position] : left) {
    found.push_back(
        {position, Cat("the code does not provide '", id, "'"),
         Cat("Provide it, or remove [provides.", AsTomlString(id), "].\n",
             "If the interface is some of the plugin's functions, list them there: functions = [...]")});
  }
}

}  // namespace

std::vector<Difference> FindDifferences(const lazyplug_plugin* descriptor, const Manifest& manifest) {
  backends::Descriptor read;
  const std::optional<base::Fault> fault = read.Read(descriptor, manifest);
  std::vector<Difference> found;
  if (read.well_formed()) {
    CompareIdentity(*descriptor, manifest, found);
    CompareFunctions(read.Functions(), manifest, found);
    CompareInterfaces(read.Interfaces(), manifest, found);
  }
  if (fault && found.empty()) found.push_back({{}, fault->cause, fault->remedy});
  if (const void* mistake = read.well_formed() ? read.Extension(detail::kMistakeExtension) : nullptr)
    found.push_back({{}, static_cast<const char*>(mistake), "Correct the body of LAZYPLUG_PLUGIN."});
  return found;
}

// The device's list is judged first, so that the rest is about the functions that the code has.
std::vector<Difference> FindDifferences(const lazyplug_plugin* descriptor, const Manifest& manifest,
                                        const Manifest::Device& device) {
  backends::Descriptor read;
  read.Read(descriptor, manifest::ManifestOfDevice(manifest, device));
  Manifest::Device mended = device;
  if (read.well_formed()) {
    mended.functions.clear();
    for (const lazyplug_function& function : read.Functions()) mended.functions.emplace_back(function.name);
  }
  std::vector<Difference> found = FindDifferences(descriptor, manifest::ManifestOfDevice(manifest, mended));
  if (std::set(mended.functions.begin(), mended.functions.end()) !=
      std::set(device.functions.begin(), device.functions.end())) {
    std::string listed;
    for (const std::string& name : mended.functions)
      listed += Cat(listed.empty() ? "" : ", ", AsTomlString(name));
    found.push_back({device.position,
                     Cat("the code for ", device.name, " exports other functions than these"),
                     Cat("Change the code, or write:\nfunctions = [", listed, "]")});
  }
  return found;
}

}  // namespace lazyplug::check
