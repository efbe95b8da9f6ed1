#include "report.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>

namespace {

std::string FormatBytes(uint64_t bytes) {
  const auto count = static_cast<double>(bytes);
  char text[32];
  if (count < 1e3) return std::to_string(bytes) + " B";
  std::snprintf(text, sizeof(text), count < 1e6 ? "%.1f kB" : "%.2f MB", count / (count < 1e6 ? 1e3 : 1e6));
  return text;
}

double Milliseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

struct Outcome {
  uint64_t bytes;
  std::string remark;
  bool failed = false;
};

Outcome QuantizeEntry(const Checkpoint& checkpoint, const Entry& entry, const Scheme& scheme,
                      const lazyplug::Function<double(lazyplug::Tensor, lazyplug::Tensor)>& sqnr) {
  const lazyplug::DType dtype = *entry.MatrixType();
  const int64_t rows = entry.shape[0];
  const auto columns = static_cast<int64_t>(entry.bytes / dtype.size() / rows);
  if (columns % scheme.group_size != 0) {
    return {entry.bytes, "kept: its rows do not divide into groups of " + std::to_string(scheme.group_size)};
  }
  const std::vector<std::byte> data = checkpoint.read(entry);
  const auto matrix = lazyplug::Tensor::View(data.data(), dtype, {rows, columns});
  try {
    const RoundTrip trip = scheme.run(matrix);
    const double decibels = sqnr(matrix, trip.restored).value();
    // Only a matrix of zeros, or one that is not finite, has no ratio to itself.
    if (std::isnan(decibels)) {
      const float* values = trip.restored.data<float>();
      if (std::all_of(values, values + rows * columns, [](float value) { return value == 0; }))
        return {trip.bytes, "all zero"};
      return {entry.bytes, "failed: it holds a NaN or an infinity", true};
    }
    char text[32];
    std::snprintf(text, sizeof(text), "%.1f dB", decibels);
    return {trip.bytes, text};
  } catch (const lazyplug::Exception& failure) {
    if (failure.error().code != lazyplug::ErrorCode::kInvalidArgument) throw;
    return {entry.bytes, std::string("failed: ") + failure.what(), true};
  }
}

}  // namespace

size_t ReportTensors(const lazyplug::Registry& registry, const Checkpoint& checkpoint, const Scheme& scheme) {
  const auto sqnr =
      registry.Function<double(lazyplug::Tensor, lazyplug::Tensor)>("quantization.sqnr").value();
  size_t width = 24;
  for (const Entry& entry : checkpoint.entries) {
    if (entry.MatrixType()) width = std::max(width, std::min<size_t>(Printable(entry.name).size(), 72));
  }
  const auto print_row = [&](const std::string& name, const std::string& shape, const std::string& before,
                             const std::string& after, const std::string& remark) {
    std::printf("%-*s  %-14s %10s %10s%s%s\n", static_cast<int>(width), name.c_str(), shape.c_str(),
                before.c_str(), after.c_str(), remark.empty() ? "" : "  ", remark.c_str());
  };

  print_row("tensor", "shape", "before", "after", "SQNR");
  uint64_t before = 0;
  uint64_t after = 0;
  uint64_t other_bytes = 0;
  size_t others = 0;
  size_t failures = 0;
  for (const Entry& entry : checkpoint.entries) {
    before += entry.bytes;
    if (!entry.MatrixType()) {
      ++others;
      other_bytes += entry.bytes;
      continue;
    }
    const Outcome outcome = QuantizeEntry(checkpoint, entry, scheme, sqnr);
    print_row(Printable(entry.name), FormatShape(entry.shape), FormatBytes(entry.bytes),
              FormatBytes(outcome.bytes), outcome.remark);
    after += outcome.bytes;
    failures += outcome.failed ? 1 : 0;
  }
  if (others > 0) {
    print_row(std::to_string(others) + (others == 1 ? " other tensor" : " other tensors"), "",
              FormatBytes(other_bytes), FormatBytes(other_bytes), "kept: not F32, F16 or BF16 matrices");
  }
  print_row("total", "", FormatBytes(before), FormatBytes(after + other_bytes), "");
  return failures;
}

void ReportPlugins(const lazyplug::Registry& registry) {
  std::printf("\n%-14s %12s %9s  %-27s %s\n", "plugin", "loaded at", "took", "library", "why");
  for (const lazyplug::LoadRecord& load : registry.Loads()) {
    std::printf("%-14s %9.2f ms %6.2f ms  %-27s %s\n", load.plugin.c_str(), Milliseconds(load.start),
                Milliseconds(load.cumulative),
                std::filesystem::path(load.library).filename().string().c_str(), load.reason.c_str());
  }
  for (const std::string& name : registry.Names()) {
    if (!registry.Status(name)->load) std::printf("%-14s %12s\n", name.c_str(), "never");
  }
}
