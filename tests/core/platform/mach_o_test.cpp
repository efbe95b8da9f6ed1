// The check of Mach-O files, on the least that is one, and dyld's complaints. tests/cross has real libraries.
#include "platform/macos/mach_o.hpp"
#include "core/support/sandbox.hpp"
#include "platform/macos/dyld_errors.hpp"

namespace lazyplug::test {
namespace {

class MachO : public Sandbox {
 protected:
  static constexpr uint32_t kArm = 0x0100000c, kIntel = 0x01000007;

  static std::string Little(const std::vector<uint32_t>& words) {
    return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
  }
  static std::string Big(std::vector<uint32_t> words) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
    return Little(words);
  }
  static std::string Padded(std::string name) { return name.append(16 - name.size(), '\0'); }

  // A header, a segment with one section, the place of the signature; then that section and the signature.
  static std::string Thin(uint32_t cpu = kArm, uint32_t subtype = 0, uint32_t type = 6) {
    return Little({0xfeedfacf, cpu, subtype, type, 2, 168, 0, 0}) + Little({0x19, 152}) + Padded("__TEXT") +
           Little({0, 0, 216, 0, 0, 0, 216, 0, 5, 5, 1, 0}) + Padded("__lazyplug") + Padded("__TEXT") +
           Little({200, 0, 16, 0, 200, 0, 0, 0, 0, 0, 0, 0}) + Little({0x1d, 16, 216, 92}) +
           Padded("libc++") +
           Big({0xfade0cc0, 92, 1, 0, 20, 0xfade0c02, 72, 0x20001, 2, 40, 0, 0, 1, 216, 32 << 24}) +
           std::string(32, 'h');
  }
  static std::string Universal(uint32_t first, uint32_t second) {
    return Big({0xcafebabe, 2, first, 0, 48, 308, 2, second, 0, 356, 308, 2}) + Thin(first) + Thin(second);
  }

  platform::File Holding(const std::string& bytes) {
    Write("p.dylib", bytes);
    return platform::File((dir_ / "p.dylib").string());
  }
  std::string Verdict(const std::string& bytes) {
    const auto fault = platform::CheckMachO(Holding(bytes), platform::MachCpu::kArm64);
    return fault ? fault->cause : "sound";
  }
  base::Fault Explained(const std::string& complaint) const {
    return platform::ExplainDyld("/a/p.dylib",
                                 "dlopen(/a/p.dylib, 0x0086): " + Replace(complaint, "DIR", dir_.string()),
                                 platform::MachCpu::kArm64);
  }
};

TEST_F(MachO, ALibraryMustHaveCodeForThisCpu) {
  EXPECT_EQ(Verdict(Thin()), "sound");
  EXPECT_EQ(Verdict(Thin(kArm, 0, 8)), "sound");
  EXPECT_EQ(Verdict(Universal(kIntel, kArm)), "sound");
  EXPECT_EQ(Verdict(Thin(kIntel)), "is for x86-64, and this machine is arm64");
  EXPECT_EQ(Verdict(Thin(kArm, 0x80000002)), "is for arm64e, and this machine is arm64");
  EXPECT_EQ(Verdict(Universal(7, kIntel)), "is for a 32-bit machine and x86-64, and this machine is arm64");
  EXPECT_EQ(Verdict(Thin(kArm, 0, 2)), "is a Mach-O file, but not a shared library");
  EXPECT_EQ(Verdict("\177ELF, and so on"), "is not a Mach-O file");
  EXPECT_EQ(Verdict(Big({0xcafebabe, 61, 0, 0})), "is not a Mach-O file");  // but a Java class
  EXPECT_EQ(Verdict(""), "is empty");
}

TEST_F(MachO, ACopyThatStoppedEarlyIsRefused) {
  for (const std::string& whole : {Thin(), Universal(kIntel, kArm)}) {
    for (size_t kept = 4; kept + 8 <= whole.size(); kept += 4) {
      const std::string start = whole.substr(0, kept);
      EXPECT_EQ(Verdict(start), "is cut short, after " + std::to_string(kept) + " bytes");
      EXPECT_NE(Verdict(start + std::string(whole.size() - kept, '\0')), "sound") << kept;
    }
  }
  EXPECT_EQ(Verdict(std::string(300, '\0')), "is filled with zeros");
}

TEST_F(MachO, TheMarkIsReadFromThisCpusPart) {
  const auto text = [&](const std::string& bytes, const char* section = "__lazyplug") {
    return platform::ReadTextSection(Holding(bytes), platform::MachCpu::kArm64, section);
  };
  std::string both = Universal(kIntel, kArm);
  EXPECT_EQ(text(both.replace(both.find("libc++"), 6, "others")), "libc++");
  EXPECT_EQ(text(Thin(), "__lazy"), "");
  EXPECT_EQ(text(Thin().substr(0, 205)), "");
}

// The complaints have the forms that dyld's published source gives them.
TEST_F(MachO, DyldNamesADependency) {
  const std::string start =
      "Library not loaded: @rpath/libd.dylib\n  Referenced from: <0A-1B> /a/p.dylib\n"
      "  Reason: tried: '/no/libd.dylib' (no such file), 'DIR/libd.dylib' (";
  EXPECT_EQ(Explained(start + "no such file)").cause,
            "its library needs @rpath/libd.dylib, which was not found");
  EXPECT_EQ(Explained("Library not loaded: '/no/libd.dylib'\n  Referenced from: '/a/p.dylib'").code,
            ErrorCode::kLibraryDependencyMissing);
  Write("libd.dylib", Thin(kIntel));
  EXPECT_EQ(Clean(Explained(start + "mach-o file, but is an incompatible architecture)").cause),
            "its library needs DIR/libd.dylib, which is for x86-64, and this machine is arm64");
  Write("libd.dylib", Thin());
  EXPECT_THAT(
      Explained(start + "code signature in <0A-1B> 'DIR/libd.dylib' not valid for use in process)").remedy,
      testing::HasSubstr("codesign"));
}

TEST_F(MachO, DyldNamesASymbolOrAShortage) {
  EXPECT_EQ(Explained("Symbol not found: __Z4gonei\n  Referenced from: <0A-1B> /a/p.dylib\n  Expected in: /b")
                .cause,
            "its library needs the symbol gone(int), which nothing defines");
  EXPECT_EQ(Explained("Symbol not found: (_gone)\n  Referenced from: '/a/libd.dylib'\n").cause,
            "/a/libd.dylib needs the symbol gone, which nothing defines");
  EXPECT_EQ(Explained("symbol not found in flat namespace '_gone'").cause,
            "its library needs the symbol gone, which nothing defines");
  EXPECT_EQ(Explained("tried: '/a/p.dylib' (open() failed with errno=24)").code, ErrorCode::kOutOfResources);
  EXPECT_EQ(Explained("tried: '/a/p.dylib' (errno=2)").code, ErrorCode::kLoadFailed);
}

}  // namespace
}  // namespace lazyplug::test
