#include "plugcheck/plugins/stub.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <vector>

#include "manifest/names.hpp"
#include "manifest/records.hpp"
#include "manifest/signature.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::Literal;
using lazyplug::Manifest;
using lazyplug::Record;
using lazyplug::Type;

// For the inside of a Python string in double quotes. A docstring keeps its line breaks, and is indented.
std::string EscapePython(std::string_view text, std::string_view line_break = "\\n") {
  std::string escaped;
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    if (character == '\n') {
      escaped += line_break.front() == '\n' && text.starts_with('\n') ? "\n" : line_break;
    } else if (character < ' ' || character == 0x7F) {
      constexpr std::string_view kDigits = "0123456789abcdef";
      escaped += {'\\', 'x', kDigits[character / 16], kDigits[character % 16]};
    } else {
      if (character == '"' || character == '\\') escaped += '\\';
      AppendCharacter(escaped, character);
    }
  }
  return escaped;
}

std::string Docstring(std::string_view text, const std::string& indent) {
  return indent + R"(""")" + EscapePython(text, "\n" + indent) + "\"\"\"\n";
}

std::string PythonLiteral(const Literal& literal) {
  if (const auto* flag = literal.get_if<bool>()) return *flag ? "True" : "False";
  if (const auto* integer = literal.get_if<std::int64_t>()) return std::to_string(*integer);
  if (const auto* text = literal.get_if<std::string>()) return '"' + EscapePython(*text) + '"';
  if (const auto* real = literal.get_if<double>()) {
    char digits[32];
    const std::string text(digits, std::to_chars(digits, std::end(digits), *real).ptr);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  if (const auto* list = literal.get_if<Literal::List>()) {
    std::vector<std::string> items;
    for (const Literal& item : *list) items.push_back(PythonLiteral(item));
    return "[" + Join(items, ", ") + "]";
  }
  return "None";
}

// Whether PythonLiteral can write it. The others are written as `...`.
bool IsPlainDefault(const Literal& literal, const Type& type) {
  const auto* list = literal.get_if<Literal::List>();
  if (list == nullptr) return literal.get_if<Literal::Table>() == nullptr;
  return type.Allows(LAZYPLUG_LIST) &&
         std::ranges::all_of(*list, [&](const Literal& item) { return IsPlainDefault(item, type.items[0]); });
}

// Imports get a leading underscore, which no function's name can have.
class StubWriter {
 public:
  explicit StubWriter(const Manifest& manifest) : manifest_(manifest), records_(manifest) {
    for (const Manifest::Function& function : manifest.functions) names_.insert(function.name);
    for (const Manifest::Record& record : manifest.records) {
      for (const Manifest::Record::Field& field : record.fields) names_.insert(field.name);
    }
    for (const Manifest::Device& device : manifest.devices) {
      for (const std::string& function : device.functions) devices_[function].push_back(device.name);
    }
  }

  std::string Write() {
    std::string body = "__version__: " + Builtin("str") + "\n";
    for (const Manifest::Record& record : manifest_.records)
      body += Classes(*records_.Find(record.name)->record);
    for (const Manifest::Function& function : manifest_.functions) body += "\n" + Definition(function);
    std::string stub = std::string(kStubMark) + "\n# fmt: off\n# ruff: noqa\n";
    if (!manifest_.description.empty()) stub += Docstring(manifest_.description, "");
    if (!imports_.empty()) stub += "\n" + Join({imports_.begin(), imports_.end()}, "\n") + "\n";
    return stub + "\n" + body;
  }

 private:
  enum class Role { kArgument, kResult };

  std::string Imported(const std::string& module, const std::string& name) {
    imports_.insert("from " + module + " import " + name + " as _" + name);
    return "_" + name;
  }

  // A function or a field called `list` hides the type.
  std::string Builtin(const std::string& name) {
    return names_.contains(name) ? Imported("builtins", name) : name;
  }

  std::string ResultClass(const Record& record) const {
    return names_.contains(record.name) ? "_" + record.name + "_result" : record.name;
  }

  // With no fields it is a plain class, because an empty protocol would match everything.
  std::string Protocol(const std::string& name, const std::vector<lazyplug::Parameter>& fields, Role role) {
    std::string text = "\n@" + Imported("typing", "type_check_only") + "\nclass " + name;
    if (fields.empty()) return text + ": ...\n";
    text += "(" + Imported("typing", "Protocol") + "):\n";
    for (const lazyplug::Parameter& field : fields) {
      text += "    @" + Builtin("property") + "\n    def " + field.name + "(self) -> " +
              Annotation(field.type, role) + ": ...\n";
    }
    return text;
  }

  // An object that may be passed has each required field. If none is required, it has any one field.
  std::string Like(const Record& record, const std::vector<lazyplug::Parameter>& attributes) {
    const std::string name = "_" + record.name + "_like";
    std::vector<lazyplug::Parameter> required = attributes;
    std::erase_if(required, [](const lazyplug::Parameter& field) { return field.default_value.has_value(); });
    if (!required.empty()) return Protocol(name, required, Role::kArgument);
    std::string text;
    std::vector<std::string> choices = {ResultClass(record)};
    for (const lazyplug::Parameter& field : attributes) {
      choices.push_back("_" + record.name + "_with_" + field.name);
      text += Protocol(choices.back(), {field}, Role::kArgument);
    }
    return text + "\n" + name + " = " + Join(choices, " | ") + "\n";
  }

  // What comes back, and the two things that may be passed.
  std::string Classes(const Record& record) {
    std::vector<std::string> keys;
    keys.reserve(record.fields.size());
    for (const lazyplug::Parameter& field : record.fields) {
      const std::string type = Annotation(field.type, Role::kArgument);
      keys.push_back(
          '"' + field.name + "\": " +
          (field.default_value ? Imported("typing_extensions", "NotRequired") + "[" + type + "]" : type));
    }
    const std::string dict = "_" + record.name + "_dict";
    std::vector<lazyplug::Parameter> attributes = record.fields;
    std::erase_if(attributes, [](const lazyplug::Parameter& field) {  // Python's keywords
      return field.name[0] != '_' && !lazyplug::manifest::CheckIdentifier(field.name).empty();
    });
    return Protocol(ResultClass(record), attributes, Role::kResult) + Like(record, attributes) + "\n" + dict +
           " = " + Imported("typing", "TypedDict") + "(\"" + dict + "\", {" + Join(keys, ", ") + "})\n";
  }

  // Its arguments travel the other way.
  std::string Callable(const lazyplug::Signature& signature, Role role) {
    const bool argument = role == Role::kArgument;
    std::vector<std::string> taken;
    taken.reserve(signature.parameters.size());
    for (const lazyplug::Parameter& parameter : signature.parameters)
      taken.push_back(Annotation(parameter.type, argument ? Role::kResult : Role::kArgument));
    std::string result = Annotation(signature.result, role);
    if (argument && result == "None") result = Builtin("object");
    return Imported("collections.abc", "Callable") + "[[" + Join(taken, ", ") + "], " + result + "]";
  }

  std::string Annotation(const Type& type, Role role) {
    const bool argument = role == Role::kArgument;
    if (type.Allows(LAZYPLUG_OBJECT)) return argument ? Builtin("object") : Imported("typing", "Any");
    // What kind of array comes back depends on the arguments.
    auto tensor = [&] { return argument ? Imported("lazyplug", "TensorLike") : Imported("typing", "Any"); };
    std::vector<std::string> items;
    items.reserve(type.items.size());
    for (const Type& item : type.items) items.push_back(Annotation(item, role));
    std::vector<std::string> kinds;
    if (type.Allows(LAZYPLUG_BOOL)) kinds.push_back(Builtin("bool"));
    if (type.Allows(LAZYPLUG_INT)) kinds.push_back(Builtin("int"));
    if (type.Allows(LAZYPLUG_FLOAT)) kinds.push_back(Builtin("float"));
    if (type.Allows(LAZYPLUG_STR)) kinds.push_back(Builtin("str"));
    if (type.Allows(LAZYPLUG_BYTES)) {
      kinds.push_back(argument ? Imported("_typeshed", "ReadableBuffer") : Builtin("bytes"));
    }
    if (type.Allows(LAZYPLUG_TENSOR)) kinds.push_back(tensor());
    if (type.Allows(LAZYPLUG_HANDLE)) kinds.push_back(Imported("lazyplug", "Handle"));
    if (type.Allows(LAZYPLUG_LIST)) {
      kinds.push_back((argument ? Imported("collections.abc", "Sequence") : Builtin("list")) + "[" +
                      items[0] + "]");
      const Type& item = type.items[0];
      const bool numbers = (item.Allows(LAZYPLUG_INT) || item.Allows(LAZYPLUG_FLOAT)) &&
                           !item.Allows(LAZYPLUG_TENSOR) && !item.Allows(LAZYPLUG_OBJECT);
      if (argument && numbers && !type.Allows(LAZYPLUG_TENSOR)) kinds.push_back(tensor());
    }
    if (type.Allows(LAZYPLUG_TUPLE))
      kinds.push_back(Builtin("tuple") + "[" + (items.empty() ? "()" : Join(items, ", ")) + "]");
    if (type.values) {
      kinds.push_back((argument ? Imported("collections.abc", "Mapping") : Builtin("dict")) + "[" +
                      Builtin("str") + ", " + Annotation(*type.values, role) + "]");
    }
    if (const Record* record = type.record.get())
      kinds.push_back(argument ? "_" + record->name + "_dict | _" + record->name + "_like"
                               : ResultClass(*record));
    if (type.Allows(LAZYPLUG_FILE_PATH))
      kinds.push_back(argument ? Imported("_typeshed", "StrOrBytesPath") : Builtin("str"));
    if (type.callable) kinds.push_back(Callable(*type.callable, role));
    if (type.Allows(LAZYPLUG_NONE)) kinds.emplace_back("None");
    return Join(kinds, " | ");
  }

  std::string Definition(const Manifest::Function& function) {
    const lazyplug::Signature signature =
        lazyplug::manifest::ParseSignature(function.signature, lazyplug::manifest::Names::kRequired, nullptr,
                                           &records_)
            .value();
    std::vector<std::string> parts;
    bool starred = false;
    for (const lazyplug::Parameter& parameter : signature.parameters) {
      if (parameter.keyword_only && !std::exchange(starred, true)) parts.emplace_back("*");
      parts.push_back(parameter.name + ": " + Annotation(parameter.type, Role::kArgument));
      if (const std::optional<Literal>& given = parameter.default_value)
        parts.back() += " = " + (IsPlainDefault(*given, parameter.type) ? PythonLiteral(*given) : "...");
    }
    const std::string head = "def " + function.name + "(" + Join(parts, ", ") + ") -> " +
                             Annotation(signature.result, Role::kResult);
    const std::string doc = Documentation(function);
    return head + (doc.empty() ? ": ...\n" : ":\n" + Docstring(doc, "    "));
  }

  std::string Documentation(const Manifest::Function& function) const {
    const auto devices = devices_.find(function.name);
    if (devices == devices_.end()) return function.doc;
    return function.doc + (function.doc.empty() ? "" : "\n\n") + "It also takes tensors on " +
           Join(devices->second, " or ") + ".";
  }

  const Manifest& manifest_;
  lazyplug::manifest::Records records_;
  std::set<std::string> names_;
  std::set<std::string> imports_;
  std::map<std::string, std::vector<std::string>> devices_;  // by function
};

}  // namespace

std::string RenderStub(const Manifest& manifest) { return StubWriter(manifest).Write(); }

}  // namespace plugcheck
