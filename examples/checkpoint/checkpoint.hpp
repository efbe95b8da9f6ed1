// Named tensors, whose bytes are read one tensor at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <lazyplug/tensor.hpp>
#include <optional>
#include <string>
#include <vector>

struct Entry {
  std::string name;
  std::string dtype;  // as safetensors spells it: "F32"
  std::vector<int64_t> shape;
  uint64_t offset = 0;
  uint64_t bytes = 0;

  // The element type, if this is a matrix that the plugins take. Further axes count as columns.
  std::optional<lazyplug::DType> MatrixType() const;
};

struct Checkpoint {
  std::vector<Entry> entries;
  std::function<std::vector<std::byte>(const Entry&)> read;
};

// One transformer block of Gaussian weights.
Checkpoint GenerateCheckpoint();

// Throws std::runtime_error, naming the file and what is wrong with it.
Checkpoint OpenSafetensors(const std::string& path);

// Text from a file, with its control characters written out, so that it cannot steer the terminal.
std::string Printable(const std::string& text);
std::string FormatShape(const std::vector<int64_t>& shape);
