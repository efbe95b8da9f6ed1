#include "plugcheck/report/baseline.hpp"

#include <nlohmann/json.hpp>

#include "plugcheck/base/escape.hpp"
#include "plugcheck/base/failure.hpp"
#include "plugcheck/base/files.hpp"

namespace plugcheck {
namespace {

constexpr int kBaselineFormat = 1;

}  // namespace

void Baseline::Read() {
  if (std::error_code error; !std::filesystem::exists(file_, error)) {
    throw Failure("the baseline " + file_.string() + " does not exist; create it with --write-baseline");
  }
  try {
    const auto root = nlohmann::json::parse(ReadFile(file_));
    if (root.at("format").get<double>() > kBaselineFormat) {
      throw Failure("the baseline " + file_.string() + " needs a newer plugcheck");
    }
    for (const auto& entry : root.at("accepted").get_ref<const nlohmann::json::array_t&>()) {
      const auto text = [&](const char* key) { return entry.at(key).get<std::string>(); };
      counts_[{text("file"), text("rule"), text("message")}] +=
          entry.at("count").get_ref<const nlohmann::json::number_unsigned_t&>();
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = error.what();
    throw Failure(file_.string() + " is not a plugcheck baseline (" + cause.substr(cause.find(' ') + 1) +
                  "); repair it, or delete it and run with --write-baseline");
  }
}

void Baseline::Write() const {
  // A slip in the path must not cost the user another file.
  if (std::error_code error; std::filesystem::file_size(file_, error) > 0 && !error) Baseline(file_).Read();

  JsonWriter json;
  json.BeginObject().Field("format", kBaselineFormat).Key("accepted").BeginArray();
  for (const auto& [key, count] : counts_) {
    json.BeginObject().Field("file", key[0]).Field("rule", key[1]).Field("message", key[2]);
    json.Field("count", count).EndObject();
  }
  WriteFile(file_, json.EndArray().EndObject().text());
}

bool Baseline::Take(const Finding& finding) {
  const auto entry = counts_.find(KeyOf(finding));
  if (entry == counts_.end() || entry->second == 0) return false;
  --entry->second;
  return true;
}

Baseline::Key Baseline::KeyOf(const Finding& finding) const {
  // JSON cannot hold stray bytes, so they must not take part in the comparison.
  return {Printable(RelativePath(finding.location.file, file_.parent_path())),
          std::string(finding.rule->name), Printable(finding.message)};
}

}  // namespace plugcheck
