#include "runtime/isolation/briefing.hpp"

#include <algorithm>
#include <lazyplug/detail/convert.hpp>

#include "catalog/index/record.hpp"
#include "runtime/calls/value_check.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::isolation {
namespace {

using runtime::TextOf;

std::vector<std::string> TextsOf(std::span<const lazyplug_value> values) {
  std::vector<std::string> texts;
  for (const lazyplug_value& value : values) texts.emplace_back(TextOf(value));
  return texts;
}

uint64_t Edition() { return catalog::IndexEdition() + kProtocol; }

}  // namespace

std::span<const lazyplug_value> Fields(const Message& message, std::initializer_list<uint32_t> kinds) {
  bool sound = message.values.size() >= kinds.size();
  for (size_t i = 0; sound && i < message.values.size(); ++i) {
    const uint32_t kind = i < kinds.size() ? kinds.begin()[i] : uint32_t{LAZYPLUG_STR};
    sound = kind == kAnyKind || message.values[i].kind == kind;
  }
  if (!sound) ThrowDamaged();
  return message.values;
}

Draft& Draft::Add(std::string_view text) {
  values_.push_back(owners_.emplace_back(Value::Adopt(detail::Convert<std::string_view>::Own(text))).raw());
  return *this;
}

Draft& Draft::Add(int64_t number) {
  values_.push_back(detail::Convert<int64_t>::Own(number));
  return *this;
}

Draft::Draft(const Error& error) : Draft(Subject::kError, static_cast<uint64_t>(error.code), error.message) {
  Add(error.plugin).Add(error.file).Add(error.cause).Add(error.remedy);
  for (const std::string& name : error.chain) Add(name);
}

Error ErrorFrom(const Message& message) {
  const auto fields = Fields(message, {LAZYPLUG_STR, LAZYPLUG_STR, LAZYPLUG_STR, LAZYPLUG_STR});
  const std::vector<std::string> texts = TextsOf(fields.first(4));
  const bool possible = message.number > 0 && message.number <= INT32_MAX;
  return {possible ? static_cast<ErrorCode>(message.number) : ErrorCode::kFailed,
          std::string(message.text),
          texts[0],
          texts[1],
          texts[2],
          texts[3],
          TextsOf(fields.subspan(4))};
}

Draft::Draft(const LoadRecord& load, std::chrono::nanoseconds age)
    : Draft(Subject::kLoaded, load.thread, load.plugin) {
  Add(int64_t{load.required})
      .Add(int64_t{load.ok})
      .Add(age.count())
      .Add(load.mapping.count())
      .Add(load.init.count());
  Add(load.cumulative.count()).Add(load.library).Add(load.reason);
  for (const std::string& name : load.chain) Add(name);
}

LoadRecord LoadFrom(const Message& message) {
  constexpr uint32_t kInt = LAZYPLUG_INT;
  const auto fields = Fields(message, {kInt, kInt, kInt, kInt, kInt, kInt, LAZYPLUG_STR, LAZYPLUG_STR});
  auto time = [&](size_t i) { return SoundTime(fields[i]); };
  return {std::string(message.text),
          std::string(TextOf(fields[6])),
          std::string(TextOf(fields[7])),
          TextsOf(fields.subspan(8)),
          fields[0].as.integer != 0,
          fields[1].as.integer != 0,
          message.number,
          time(2),
          time(3),
          time(4),
          time(5)};
}

std::chrono::nanoseconds SoundTime(const lazyplug_value& number) {
  constexpr std::chrono::nanoseconds kLongest = std::chrono::days(30);
  return std::chrono::nanoseconds(std::clamp<int64_t>(number.as.integer, 0, kLongest.count()));
}

// No plugin can read its metadata, so the host's settings for it travel in their place.
Draft::Draft(std::span<const catalog::Entry> entries, const Options& options)
    : Draft(Subject::kStart, Edition(), entries[0].name()) {
  Add(int64_t{options.threads})
      .Add(options.host ? options.host->name : "")
      .Add(options.host ? options.host->version : "");
  for (catalog::Entry told : entries) {
    const auto settings = options.config.find(told.name());
    told.manifest.metadata = settings == options.config.end()
                                 ? Literal::Table()
                                 : Literal::Table(settings->second.begin(), settings->second.end());
    const std::string& file = told.manifest.file;
    Add(file.substr(0, file.rfind('/'))).Add(told.name()).Add(catalog::Record::Encode(told, std::nullopt, 0));
  }
}

std::vector<catalog::Entry> EntriesFrom(const Message& message, Options& options) {
  if (message.number != Edition()) {
    detail::Throw(runtime::Describe(
        {ErrorCode::kUnavailable, "the worker program is of another version of lazyplug than the host",
         "install both from one build, or name the right one in the option `worker`"}));
  }
  const auto fields = Fields(message, {LAZYPLUG_INT, LAZYPLUG_STR, LAZYPLUG_STR});
  options.threads = static_cast<unsigned>(fields[0].as.integer);
  std::vector<catalog::Entry> entries;
  for (size_t i = 3; i + 2 < fields.size(); i += 3) {
    entries.push_back(
        catalog::Record(TextOf(fields[i + 2])).Decode(TextOf(fields[i]), TextOf(fields[i + 1])));
    if (const auto* settings = entries.back().manifest.metadata.get_if<Literal::Table>())
      options.config[entries.back().name()].insert(settings->begin(), settings->end());
  }
  if (fields[1].size > 0) {
    const Host& host =
        options.host.emplace(Host{std::string(TextOf(fields[1])), std::string(TextOf(fields[2]))});
    entries.push_back(catalog::HostEntry(host.name, host.version));
  }
  return entries;
}

}  // namespace lazyplug::isolation
