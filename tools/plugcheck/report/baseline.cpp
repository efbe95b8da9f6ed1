#include "plugcheck/report/baseline.hpp"

#include "plugcheck/report/json.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"

namespace plugcheck {
namespace {

constexpr size_t kBaselineFormat = 1;

}  // namespace

void Baseline::Read() {
  if (!Exists(file_)) {
    throw Failure("the baseline " + file_ + " does not exist; create it with --write-baseline");
  }
  const auto damaged = [&](const std::string& cause) {
    return Failure(file_ + " is not a plugcheck baseline (" + cause +
                   "); repair it, or delete it and run with --write-baseline");
  };
  Json root;
  try {
    root = Json::parse(ReadFile(file_));
  } catch (const Json::exception& error) {
    throw damaged(error.what());
  }

  std::string place = "it";
  const auto field = [&](const Json& object, const char* key, Json::value_t type,
                         const char* kind) -> const Json& {
    const auto found = object.find(key);
    if (found == object.end() || found->type() != type)
      throw damaged(place + " needs \"" + key + "\", " + kind);
    return *found;
  };
  const auto number = [&](const Json& object, const char* key) {
    return field(object, key, Json::value_t::number_unsigned, "a whole number").get<size_t>();
  };
  if (number(root, "format") > kBaselineFormat) {
    throw Failure("the baseline " + file_ + " needs a newer plugcheck");
  }
  size_t entries = 0;
  for (const Json& entry : field(root, "accepted", Json::value_t::array, "a list")) {
    place = "entry " + std::to_string(++entries);
    const auto text = [&](const char* key) {
      return field(entry, key, Json::value_t::string, "a string").get<std::string>();
    };
    const Key key = {text("file"), text("rule"), text("message")};
    counts_[key] += number(entry, "count");
  }
}

FileChange Baseline::Replace(std::optional<std::string> old) const {
  // A slip in the path must not cost the user another file.
  if (old && !old->empty()) Baseline(file_).Read();

  const Json accepted = ArrayOf(counts_, [](const auto& entry) {
    const auto& [key, count] = entry;
    return Json{{"file", key[0]}, {"rule", key[1]}, {"message", key[2]}, {"count", count}};
  });
  return {file_, SavedLike(old, Document({{"format", kBaselineFormat}, {"accepted", accepted}})), old};
}

bool Baseline::Take(const Finding& finding) {
  const auto entry = counts_.find(KeyOf(finding));
  if (entry == counts_.end() || entry->second == 0) return false;
  --entry->second;
  return true;
}

Baseline::Key Baseline::KeyOf(const Finding& finding) const {
  // JSON cannot hold stray bytes, so they must not take part in the comparison.
  return {Printable(RelativePath(finding.location.file, std::string(FolderOf(file_)))),
          std::string(finding.rule->name), Printable(finding.message)};
}

}  // namespace plugcheck
