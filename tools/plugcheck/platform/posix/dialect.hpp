// The calls that Linux and macOS spell differently. Each has its own dialect.cpp.
#pragma once

#include <cstddef>
#include <string>

namespace plugcheck::platform {

// Of the calling thread.
std::size_t StackSize();

// For a child, after fork. macOS has no such request.
void SignalWhenParentDies(int signal);

// These two return as `rename` does.
int SwapFiles(const char* one, const char* other);
int RenameExclusively(const char* from, const char* to);

// Gives `copy`, which is open as `descriptor`, the extended attributes and the access list of `file`, and
// then `mode`. False if any of that fails.
bool CopyAttributes(const std::string& file, unsigned mode, const std::string& copy, int descriptor);

}  // namespace plugcheck::platform
