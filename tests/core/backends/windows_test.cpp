// The faults that come of DLLs, and of Windows' loader.
#include <cstring>

#include "core/backends/dependencies.hpp"
#include "core/backends/faults.hpp"
#include "platform/library.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"
#include "platform/windows/imports.hpp"
#include "platform/windows/pe.hpp"

namespace lazyplug::test {
namespace {

using testing::HasSubstr;

// The PE format has the header's place at 0x3C, and the machine after the header's four bytes of signature.
std::string ForMachine(std::string library, uint16_t machine) {
  uint32_t header = 0;
  std::memcpy(&header, &library[0x3C], sizeof header);
  std::memcpy(&library[header + 4], &machine, sizeof machine);
  return library;
}

TEST_F(Faults, LibraryIsText) {
  Write("healthy.dll", "version https://git-lfs.github.com/spec/v1\n");
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library is not a DLL");
}

TEST_F(Faults, LibraryWithATailOfZeros) {
  Write("healthy.dll", good_.substr(0, 1000) + std::string(good_.size() - 1000, '\0'));
  EXPECT_THAT(Failure(Answer(Open(), "healthy"), ErrorCode::kLibraryDamaged), HasSubstr("zeros"));
}

TEST_F(Faults, LibraryIsAProgram) {
  Write("healthy.dll", Slurp(PathOf(WORKER)));
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library is a program, not a DLL");
}

TEST_F(Faults, LibraryForLinux) {
  Write("healthy.dll", std::string("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0\x3E\0", 20) + std::string(500, '\1'));
  ExpectBadFile(ErrorCode::kLibraryDamaged, "its library is not a DLL");
}

TEST_F(Faults, LibraryOf32Bits) {
  Write("healthy.dll", Fixture("32_bits.dll"));
  ExpectBadFile(ErrorCode::kWrongMachine, "its library is for a 32-bit machine, and this machine is x86-64",
                "install a build of the plugin for x86-64");
}

TEST_F(Faults, LibraryForArm) {
  Write("healthy.dll", ForMachine(good_, 0xAA64));
  ExpectBadFile(ErrorCode::kWrongMachine, "its library is for AArch64, and this machine is x86-64",
                "install a build of the plugin for x86-64");
}

TEST_F(Faults, DllMainRefuses) {
  Install({"attach"});
  const Registry registry = Open();
  {
    const ScopedVariable refuses("ATTACH_REFUSES", "yes");
    EXPECT_THAT(Failure(Answer(registry, "attach"), ErrorCode::kLoadFailed), HasSubstr("DllMain"));
  }
  registry.Retry("attach").value();
  EXPECT_EQ(Answer(registry, "attach").value(), 42);
}

TEST_F(Faults, DialogsAreOffDuringALoadAndNoLonger) {
  Install({"attach"});
  const unsigned before = SetErrorMode(0);  // GoogleTest has turned them off
  EXPECT_EQ(Answer(Open(), "attach").value(), 42);
  EXPECT_EQ(GetThreadErrorMode(), 0U);
  EXPECT_EQ(SetErrorMode(before), 0U);
}

// As after a thousand reloads. The library would abort at its first exception.
TEST_F(Faults, NoSlotForThreadLocalData) {
  Install({"init_throws"});
  const Registry registry = Open();
  registry.Preload({"healthy"}).value();  // the host takes its own slots
  std::vector<DWORD> taken;
  for (DWORD slot; (slot = TlsAlloc()) != TLS_OUT_OF_INDEXES;) taken.push_back(slot);
  const Result<int> refused = Answer(registry, "init_throws");
  for (const DWORD slot : taken) TlsFree(slot);
  EXPECT_THAT(Failure(refused, ErrorCode::kOutOfResources), HasSubstr("slots for thread-local data"));
  EXPECT_EQ(Answer(registry, "init_throws").error().code, ErrorCode::kInitFailed);
}

TEST_F(Faults, NoByteOfTheHeadersOrTheImportsCrashesTheReader) {
  const std::string path = (dir_ / "healthy.dll").generic_string();
  const size_t imports = good_.find("KERNEL32.dll") / 512 * 512 - 512;
  std::fstream edited(dir_ / "healthy.dll", std::ios::in | std::ios::out | std::ios::binary);
  std::set<ErrorCode> codes;
  for (size_t step = 0; step < 1200; ++step) {
    const auto at = static_cast<std::streamoff>(step < 800 ? step : imports + step - 800);
    for (const char byte : {'\0', '\xFF'}) {
      edited.seekp(at).put(byte).flush();
      const platform::File file(path);
      const platform::windows::PeFile library(file);
      if (library.fault()) codes.insert(library.fault()->code);
      EXPECT_EQ(library.TextIn(".lazyabi"), "");
      EXPECT_LT(library.Imports().size(), 1000U);
    }
    edited.seekp(at).put(good_[at]);
  }
  EXPECT_THAT(codes, testing::UnorderedElementsAre(ErrorCode::kLibraryDamaged, ErrorCode::kWrongMachine));
}

// Windows refuses such a DLL, and the loader then asks why. Wine would load it.
TEST_F(Dependencies, AMissingFunctionIsNamed) {
  PutHelper("outdated");
  const base::Fault fault =
      platform::windows::BlameImport((dir_ / "needs_library.dll").generic_string()).value();
  EXPECT_EQ(fault.code, ErrorCode::kUndefinedSymbol);
  EXPECT_EQ(Clean(fault.cause), "its library needs the symbol helper_init, which DIR/" + helper_ + " lacks");
}

TEST_F(Dependencies, SoIsOneThatADependencyCalls) {
  PutHelper("layered");
  Put(ground_, "outdated/helper.dll");
  const base::Fault fault =
      platform::windows::BlameImport((dir_ / "needs_library.dll").generic_string()).value();
  EXPECT_EQ(fault.code, ErrorCode::kUndefinedSymbol);
  EXPECT_EQ(Clean(fault.cause), "its library needs DIR/" + helper_ +
                                    ", which needs the symbol ground_init, which DIR/" + ground_ + " lacks");
}

TEST_F(Dependencies, NoneIsTakenFromPath) {
  PutHelper("elsewhere", "bin/");
  const std::string before = std::getenv("PATH");
  SetVariable("PATH", (dir_ / "bin").string());
  EXPECT_THAT(Refusal(ErrorCode::kLibraryDependencyMissing), HasSubstr(helper_));
  SetVariable("PATH", before);
}

TEST_F(Dependencies, AWorkerFindsOneBesideItsHost) {
  const std::string name = "hosted.dll";  // no other test's, since they share that folder
  for (const auto& [file, fixture] :
       {std::pair(name, "elsewhere/helper.dll"), {"needs_library.dll", "needs_library.dll"}})
    WriteEdited(file, Replace(Fixture(fixture), "helper.dll", name));
  const fs::path beside = platform::PathFromText(platform::ProgramDirectory()) / name;
  fs::remove(beside);
  fs::copy(dir_ / name, beside);
  fs::remove(dir_ / name);
  EXPECT_EQ(Answer(Open({.isolated = {"*"}}), "needs_library").value(), 42);
  std::error_code still_locked;
  fs::remove(beside, still_locked);
}

// The fresh worker runs the old library from a copy, which is not in the plugin's folder.
TEST_F(Dependencies, AWorkerFindsOneBesideAPluginThatWasReplaced) {
  PutHelper("elsewhere");
  const Registry registry = Open({.isolated = {"*"}});
  EXPECT_EQ(Answer(registry, "needs_library").value(), 42);
  WriteEdited("needs_library.dll", "half of an upgrade");
  KillWorkers();
  std::ignore = Answer(registry, "needs_library");  // it fails unless the host has noticed the death
  EXPECT_EQ(Answer(registry, "needs_library").value(), 42);
}

// As delay loading would ask for it, at a later call.
TEST_F(Dependencies, ALaterGenerationCanStillLoadOneFromItsFolder) {
  Install({"healthy"});
  PutHelper("elsewhere");
  const Registry registry = Open();
  registry.Preload({"healthy"}).value();
  auto load = [&] { return LoadLibraryExA(helper_.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS); };
  EXPECT_EQ(load(), nullptr);
  WriteEdited("healthy.dll", Fixture("healthy.dll"));
  registry.Reload("healthy").value();
  EXPECT_NE(load(), nullptr);
}

TEST_F(Dependencies, AForeignOrCutOneIsBlamed) {
  const std::string good = Renamed("elsewhere/helper.dll");
  for (const auto& [content, cause] : {std::pair(Fixture("32_bits.dll"), "is for a 32-bit machine"),
                                       {ForMachine(good, 0xAA64), "is for AArch64"},
                                       {good.substr(0, 2000), "is cut short"}}) {
    Write(helper_, content);
    EXPECT_THAT(Refusal(ErrorCode::kLoadFailed), HasSubstr("DIR/" + helper_ + ", which " + cause));
  }
}

}  // namespace
}  // namespace lazyplug::test
