// Parses "(x: tensor, *, out: mut tensor | None = None) -> tensor".
#pragma once

#include <cstddef>
#include <lazyplug/signature.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace lazyplug::manifest {

inline constexpr size_t kMaxParameters = 64;
inline constexpr int kMaxListDepth = 8;

struct SignatureError {
  size_t offset = 0;  // in bytes
  std::string message;
  std::string help;
  bool unknown_type = false;  // perhaps one of a later version
};

// A manifest names every parameter. Libraries and callers need not.
enum class Names : uint8_t { kRequired, kOptional };

std::optional<Signature> ParseSignature(std::string_view text, Names names, SignatureError* error = nullptr);

// Whether `bare` is the well-formed `signature` without its names, defaults and dtypes. It may say no when in
// doubt. It is for the load path, where parsing both would take a third as long as dlopen.
bool SpellsSameTypes(std::string_view signature, std::string_view bare);

}  // namespace lazyplug::manifest
