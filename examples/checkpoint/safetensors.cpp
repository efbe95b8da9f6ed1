// A .safetensors file is the length of its header in 8 little-endian bytes, the header in JSON, and the data.

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>
#include <tuple>

#include "checkpoint.hpp"

namespace {

using Json = nlohmann::json;

constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit
constexpr int kMaxHeaderDepth = 8;
constexpr char kFetchAgain[] = "; download or save it again";

class SafetensorsFile {
 public:
  explicit SafetensorsFile(std::string path) : path_(std::move(path)) {
    const std::filesystem::path file = std::u8string(path_.begin(), path_.end());  // on Windows too
    std::error_code error;
    const auto status = std::filesystem::status(file, error);
    if (error) Fail(error.message());
    if (!std::filesystem::is_regular_file(status)) Fail("not a regular file; name a .safetensors file");
    stream_.open(file, std::ios::binary);
    if (!stream_) Fail(std::strerror(errno));
    size_ = std::filesystem::file_size(file);
  }

  std::vector<Entry> ReadEntries() {
    const Json header = ReadHeader();
    std::vector<Entry> entries;
    for (const auto& item : header.items()) {
      if (item.key() != "__metadata__") entries.push_back(ToEntry(item.key(), item.value()));
    }
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::tie(entry.offset, entry.bytes, entry.name); });
    CheckCoverage(entries);
    return entries;
  }

  std::vector<std::byte> ReadData(const Entry& entry) {
    std::vector<std::byte> bytes(entry.bytes);
    ReadAt(data_start_ + entry.offset, bytes.data(), bytes.size());
    return bytes;
  }

 private:
  [[noreturn]] void Fail(const std::string& why) const {
    throw std::runtime_error(Printable(path_ + ": " + why));
  }
  [[noreturn]] void FailAt(const std::string& name, const std::string& why) const {
    Fail("damaged: tensor '" + name + "' " + why + kFetchAgain);
  }

  void ReadAt(uint64_t offset, void* to, size_t count) {
    stream_.seekg(static_cast<std::streamoff>(offset));
    if (!stream_.read(static_cast<char*>(to), static_cast<std::streamsize>(count))) {
      Fail("cannot read " + std::to_string(count) + " bytes at offset " + std::to_string(offset));
    }
  }

  Json ReadHeader() {
    uint64_t length = 0;
    if (size_ < sizeof(length)) {
      Fail("cut short: it has " + std::to_string(size_) + " bytes, too few for a header" + kFetchAgain);
    }
    ReadAt(0, &length, sizeof(length));
    if (length > kMaxHeaderBytes)
      FailAsAnotherFormat({reinterpret_cast<const char*>(&length), sizeof(length)});
    data_start_ = sizeof(length) + length;
    if (data_start_ > size_) {
      Fail("cut short: the header ends at byte " + std::to_string(data_start_) + ", but the file has " +
           std::to_string(size_) + kFetchAgain);
    }
    std::string text(length, '\0');
    ReadAt(sizeof(length), text.data(), text.size());
    return ParseHeader(text);
  }

  [[noreturn]] void FailAsAnotherFormat(std::string_view start) const {
    if (start == "version ") Fail("a Git LFS pointer, not the checkpoint; fetch that with `git lfs pull`");
    if (start.starts_with("PK\3\4") || start.starts_with("\x80\2")) {
      Fail("a zip archive or a pickle, as torch.save writes; convert it to .safetensors");
    }
    Fail("not a .safetensors file: its first 8 bytes are no header length of up to 100 MB");
  }

  Json ParseHeader(const std::string& text) const {
    std::set<std::string> names;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
      if (depth > kMaxHeaderDepth)
        Fail("damaged: the header nests more than 8 deep" + std::string(kFetchAgain));
      if (depth == 1 && event == Json::parse_event_t::key &&
          !names.insert(parsed.get<std::string>()).second) {
        FailAt(parsed.get<std::string>(), "is listed twice");
      }
      return true;
    };
    try {
      Json header = Json::parse(text, watch);
      if (header.is_object()) return header;
    } catch (const Json::parse_error& error) {
      Fail("damaged: the header is not valid JSON at byte " + std::to_string(error.byte + 7) + kFetchAgain);
    } catch (const Json::out_of_range&) {
      Fail("damaged: the header holds a number that is too large" + std::string(kFetchAgain));
    }
    Fail("damaged: the header is not a JSON object" + std::string(kFetchAgain));
  }

  std::vector<int64_t> Counts(const std::string& name, const Json& fields, const std::string& key) const {
    const auto is_count = [](const Json& item) {
      return item.is_number_unsigned() && item.get<int64_t>() >= 0;
    };
    const auto list = fields.find(key);
    if (list == fields.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), is_count)) {
      FailAt(name, "needs \"" + key + "\", a list of whole numbers from 0");
    }
    return list->get<std::vector<int64_t>>();
  }

  Entry ToEntry(const std::string& name, const Json& fields) const {
    const auto dtype = fields.find("dtype");
    if (dtype == fields.end() || !dtype->is_string()) FailAt(name, "needs \"dtype\", a string");
    const std::vector<int64_t> span = Counts(name, fields, "data_offsets");
    if (span.size() != 2 || span[0] > span[1]) FailAt(name, "needs \"data_offsets\" as [begin, end]");
    Entry entry{name, dtype->get<std::string>(), Counts(name, fields, "shape"),
                static_cast<uint64_t>(span[0]), static_cast<uint64_t>(span[1] - span[0])};

    static const std::map<std::string, int> kBits = {
        {"F4", 4},      {"F6_E2M3", 6}, {"F6_E3M2", 6}, {"BOOL", 8},        {"U8", 8},          {"I8", 8},
        {"F8_E4M3", 8}, {"F8_E5M2", 8}, {"F8_E8M0", 8}, {"F8_E4M3FNUZ", 8}, {"F8_E5M2FNUZ", 8}, {"U16", 16},
        {"I16", 16},    {"F16", 16},    {"BF16", 16},   {"U32", 32},        {"I32", 32},        {"F32", 32},
        {"U64", 64},    {"I64", 64},    {"F64", 64},    {"C64", 64}};
    const auto known = kBits.find(entry.dtype);
    if (known == kBits.end()) Fail("tensor '" + name + "' has the unknown dtype '" + entry.dtype + "'");
    uint64_t bits = std::ranges::count(entry.shape, 0) > 0 ? 0 : known->second;
    bool overflow = false;
    for (int64_t extent : entry.shape) overflow |= __builtin_mul_overflow(bits, extent, &bits);
    if (overflow || bits % 8 != 0 || bits / 8 != entry.bytes) {
      FailAt(name, "has " + std::to_string(entry.bytes) + " bytes, which does not fit " + entry.dtype + " " +
                       FormatShape(entry.shape));
    }
    return entry;
  }

  // The tensors fill the rest of the file exactly.
  void CheckCoverage(const std::vector<Entry>& entries) const {
    uint64_t end = 0;
    for (const Entry& entry : entries) {
      if (entry.offset != end) {
        FailAt(entry.name, "starts at data offset " + std::to_string(entry.offset) +
                               ", but what comes before it ends at " + std::to_string(end));
      }
      end += entry.bytes;
      if (end > size_ - data_start_) {
        Fail("cut short: tensor '" + entry.name + "' ends at byte " + std::to_string(data_start_ + end) +
             ", but the file has " + std::to_string(size_) + kFetchAgain);
      }
    }
    if (data_start_ + end != size_) {
      Fail("damaged: the last tensor ends at byte " + std::to_string(data_start_ + end) +
           ", but the file has " + std::to_string(size_) + kFetchAgain);
    }
  }

  std::string path_;
  std::ifstream stream_;
  uint64_t size_ = 0;
  uint64_t data_start_ = 0;
};

}  // namespace

Checkpoint OpenSafetensors(const std::string& path) {
  const auto file = std::make_shared<SafetensorsFile>(path);
  return {file->ReadEntries(), [file](const Entry& entry) { return file->ReadData(entry); }};
}
