#include "manifest/version.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "manifest/names.hpp"

namespace lazyplug::manifest {
namespace {

// A version of which the last numbers may be missing or wildcards.
struct PartialVersion {
  Version version;
  int numbers = 0;
  bool wildcard = false;
};

struct Comparator {
  std::string_view op;
  PartialVersion bound;
};

bool Eat(std::string_view& text, std::string_view prefix) {
  if (!StartsWithToken(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Removes and returns the text up to the next separator.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

void EatSpaces(std::string_view& text) {
  while (Eat(text, " ")) continue;
}

bool IsNumeric(std::string_view label) { return std::ranges::all_of(label, IsDigit); }

std::string_view EatLabels(std::string_view& text, bool prerelease, std::string_view& labels) {
  auto allowed = [](char c) { return IsLetter(c) || IsDigit(c) || c == '-' || c == '.'; };
  labels = text.substr(0, std::ranges::find_if_not(text, allowed) - text.begin());
  text.remove_prefix(labels.size());
  if (labels.empty() || labels.back() == '.') return "a label after '-' or '+' is empty";
  for (std::string_view rest = labels; !rest.empty();) {
    const std::string_view label = TakeUntil(rest, '.');
    if (label.empty()) return "a label after '-' or '+' is empty";
    if (prerelease && label.size() > 1 && label[0] == '0' && IsNumeric(label)) {
      return "a number has a leading zero";
    }
  }
  return {};
}

std::string_view EatPartial(std::string_view& text, PartialVersion& out) {
  if (text.starts_with('v') || text.starts_with('V')) return "it must not start with 'v'";
  const std::array numbers = {&out.version.major, &out.version.minor, &out.version.patch};
  for (uint64_t* number : numbers) {
    if (number != numbers[0] && !Eat(text, ".")) return {};
    if (Eat(text, "*") || Eat(text, "x") || Eat(text, "X")) {
      out.wildcard = true;
      continue;
    }
    if (out.wildcard) return "a number follows a wildcard";
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *number);
    if (error == std::errc::result_out_of_range) return "a number does not fit in 64 bits";
    if (error != std::errc()) return "a number is missing";
    if (text[0] == '0' && end > text.data() + 1) return "a number has a leading zero";
    text.remove_prefix(end - text.data());
    ++out.numbers;
  }
  std::string_view why, build;
  if (!out.wildcard && Eat(text, "-")) why = EatLabels(text, true, out.version.prerelease);
  if (why.empty() && !out.wildcard && Eat(text, "+")) why = EatLabels(text, false, build);
  return why;
}

// Calls `visit` with each comparator; returns why the range is malformed, or nothing.
template <class Visit>
std::string_view ForEachComparator(std::string_view text, const Visit& visit) {
  do {
    EatSpaces(text);
    if (text.empty()) return "a version is missing; \"*\" allows any";
    if (text.starts_with("==")) return "an exact version takes one '='";
    if (text.starts_with("~=") || text.starts_with("!=") || text.starts_with("~>")) {
      return "the operators are ^, ~, =, <, <=, > and >=";
    }
    Comparator comparator;
    for (const std::string_view op : {">=", "<=", ">", "<", "=", "^", "~"}) {
      if (comparator.op.empty() && Eat(text, op)) comparator.op = op;
    }
    EatSpaces(text);
    if (const std::string_view why = EatPartial(text, comparator.bound); !why.empty()) return why;
    if (comparator.bound.numbers == 0 && !comparator.op.empty()) return "an operator needs a number";
    if (comparator.op.empty()) comparator.op = comparator.bound.wildcard ? "=" : "^";
    visit(comparator);
    EatSpaces(text);
  } while (Eat(text, ","));
  return text.empty() ? "" : "comparisons must be joined by commas";
}

// Compares the first `count` numbers.
std::strong_ordering CompareNumbers(const Version& a, const Version& b, int count) {
  const std::array left = {a.major, a.minor, a.patch}, right = {b.major, b.minor, b.patch};
  return std::lexicographical_compare_three_way(left.begin(), left.begin() + count, right.begin(),
                                                right.begin() + count);
}

bool Satisfies(const Version& version, const Comparator& comparator) {
  const auto& [bound, numbers, wildcard] = comparator.bound;
  const auto order = numbers == 3 ? version <=> bound : CompareNumbers(version, bound, numbers);
  // A partial bound stands for releases only.
  const bool equal = order == 0 && (numbers == 3 || version.prerelease.empty());
  const std::string_view op = comparator.op;
  if (op == "=") return equal;
  if (op == ">") return order > 0;
  if (op == "<") return order < 0;
  if (op == ">=") return order > 0 || equal;
  if (op == "<=") return order < 0 || equal;
  if (op == "~") return CompareNumbers(version, bound, std::min(numbers, 2)) == 0 && (order > 0 || equal);
  const int fixed = bound.major > 0 ? 1 : bound.minor > 0 ? 2 : 3;
  return CompareNumbers(version, bound, std::min(numbers, fixed)) == 0 && order >= 0;
}

}  // namespace

std::strong_ordering Version::operator<=>(const Version& other) const {
  if (const auto order = CompareNumbers(*this, other, 3); order != 0) return order;
  std::string_view left = prerelease, right = other.prerelease;
  if (left.empty() || right.empty()) return left.empty() <=> right.empty();
  while (!left.empty() && !right.empty()) {
    const std::string_view a = TakeUntil(left, '.'), b = TakeUntil(right, '.');
    if (IsNumeric(a) != IsNumeric(b)) return IsNumeric(b) <=> IsNumeric(a);
    if (IsNumeric(a) && a.size() != b.size()) return a.size() <=> b.size();
    if (a != b) return a <=> b;
  }
  return left.size() <=> right.size();
}

std::optional<Version> ParseVersion(std::string_view text, std::string_view* why) {
  PartialVersion parsed;
  std::string_view fault = EatPartial(text, parsed);
  if (fault.empty() && parsed.numbers < 3) fault = "it must have three numbers";
  if (fault.empty() && !text.empty()) fault = "there is text after the three numbers";
  if (why != nullptr) *why = fault;
  return fault.empty() ? std::optional(parsed.version) : std::nullopt;
}

std::string_view CheckRange(std::string_view range) {
  return ForEachComparator(range, [](const Comparator&) {});
}

bool InRange(std::string_view version, std::string_view range) {
  const std::optional<Version> parsed = ParseVersion(version);
  if (!parsed) return false;
  bool satisfied = true;
  bool admitted = parsed->prerelease.empty();
  const std::string_view why = ForEachComparator(range, [&](const Comparator& comparator) {
    const Version& bound = comparator.bound.version;
    satisfied = satisfied && Satisfies(*parsed, comparator);
    admitted = admitted || (!bound.prerelease.empty() && CompareNumbers(*parsed, bound, 3) == 0);
  });
  return why.empty() && satisfied && admitted;
}

}  // namespace lazyplug::manifest
