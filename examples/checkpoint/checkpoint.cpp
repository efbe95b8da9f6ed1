#include "checkpoint.hpp"

#include <cstdio>
#include <cstring>
#include <random>

std::optional<lazyplug::DType> Entry::MatrixType() const {
  if (shape.size() < 2 || bytes == 0) return std::nullopt;
  if (dtype == "F32") return lazyplug::kFloat32;
  if (dtype == "F16") return lazyplug::kFloat16;
  if (dtype == "BF16") return lazyplug::kBfloat16;
  return std::nullopt;
}

Checkpoint GenerateCheckpoint() {
  Checkpoint checkpoint;
  uint64_t offset = 0;
  const auto add = [&](const char* name, int64_t rows, int64_t columns) {
    checkpoint.entries.push_back({name, "F32", {rows, columns}, offset, rows * columns * sizeof(float)});
    offset += checkpoint.entries.back().bytes;
  };
  add("attention.qkv.weight", 1152, 384);
  add("attention.output.weight", 384, 384);
  add("mlp.up.weight", 1536, 384);
  add("mlp.down.weight", 384, 1536);
  checkpoint.read = [](const Entry& entry) {
    std::mt19937_64 random(entry.offset);
    std::normal_distribution<float> gaussian(0, 0.02F);
    std::vector<std::byte> bytes(entry.bytes);
    for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
      const float weight = gaussian(random);
      std::memcpy(&bytes[at], &weight, sizeof(float));
    }
    return bytes;
  };
  return checkpoint;
}

std::string Printable(const std::string& text) {
  std::string printable;
  for (size_t i = 0; i < text.size(); ++i) {
    auto code = static_cast<unsigned char>(text[i]);
    // In UTF-8, the control characters from U+0080 to U+009F.
    const bool high = code == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (high) code = static_cast<unsigned char>(text[++i]);
    if (high || code < 0x20 || code == 0x7f) {
      char escape[8];
      std::snprintf(escape, sizeof(escape), "\\x%02x", code);
      printable += escape;
    } else {
      printable += text[i];
    }
  }
  return printable;
}

std::string FormatShape(const std::vector<int64_t>& shape) {
  std::string text;
  for (int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}
