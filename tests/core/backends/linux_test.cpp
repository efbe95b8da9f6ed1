// The faults that come of ELF, and of the dynamic linker.
#include <elf.h>

#include "core/backends/faults.hpp"

namespace lazyplug::test {
namespace {

TEST_F(Faults, LibraryWithATailOfZeros) {
  Write("libhealthy.so", good_.substr(0, 1000) + std::string(good_.size() - 1000, '\0'));
  ExpectBadFile(ErrorCode::kLibraryDamaged,
                "its library has no dynamic section: part of it may be filled with zeros");
}

TEST_F(Faults, LibraryNotElf) {
  Write("libhealthy.so", "version https://git-lfs.github.com/spec/v1\n");
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library is not an ELF file");
}

TEST_F(Faults, LibraryForAnotherMachine) {
  std::string foreign = good_;
  const std::string here = foreign[offsetof(Elf64_Ehdr, e_machine)] == EM_X86_64 ? "x86-64" : "AArch64";
  foreign[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_RISCV);
  Write("libhealthy.so", foreign);
  ExpectBadFile(ErrorCode::kWrongMachine, "its library is for RISC-V, and this machine is " + here,
                "install a build of the plugin for " + here);
}

TEST_F(Faults, LibrarysOwnDependencyMissing) {
  Install({"needs_library"});
  ExpectFault("needs_library", ErrorCode::kLibraryDependencyMissing,
              "its library needs libhelper.so, which was not found",
              "install it where the dynamic linker looks, or give the plugin a run path");
}

TEST_F(Faults, UndefinedSymbol) {
  Install({"undefined_symbol"});
  ExpectFault("undefined_symbol", ErrorCode::kUndefinedSymbol,
              "its library needs the symbol defined_nowhere, which nothing defines",
              "link the plugin against the library that defines it");
}

TEST_F(Faults, DynamicLinkerTokenInThePath) {
  Write("$LIB/libhealthy.so", good_);
  Write("healthy.toml",
        Replace(Fixture("healthy.toml"), "[plugin]", "[plugin]\nlibrary = '$LIB/libhealthy.so'"));
  ExpectFault("healthy", ErrorCode::kLoadFailed,
              "the dynamic linker would replace $LIB in its library's path",
              "move the plugin to a path without it", "$LIB/libhealthy.so");
}

}  // namespace
}  // namespace lazyplug::test
