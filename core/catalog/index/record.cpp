#include "catalog/index/record.hpp"

#include <bit>
#include <type_traits>

#include "base/text.hpp"
#include "manifest/skim.hpp"

namespace lazyplug::catalog {
namespace {

// Raise it with any change to this file, or to what the manifest reader accepts or reports.
constexpr uint64_t kRecordLayout = 5;
// More than the pre-scan lets through: arrays of tables double the depth of a header.
constexpr int kMaxLiteralDepth = 512;

// One list of the fields serves both directions: `io` is an Encoder with const fields, or a Decoder.
template <class Io, class T>
void Fields(Io& io, T& part) {
  using Part = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Part, Position>) {
    io(part.line, part.column);
  } else if constexpr (std::is_same_v<Part, Manifest::Dependency>) {
    io(part.name, part.range, part.eager, part.optional, part.position);
  } else if constexpr (std::is_same_v<Part, Manifest::Variant>) {
    io(part.cpu, part.library, part.position);
  } else if constexpr (std::is_same_v<Part, Manifest::Device>) {
    io(part.name, part.library, part.functions, part.position);
  } else if constexpr (std::is_same_v<Part, Manifest::Function>) {
    io(part.name, part.signature, part.doc, part.position);
  } else if constexpr (std::is_same_v<Part, Manifest::Provided>) {
    io(part.id, part.priority, part.position, part.functions);
  } else if constexpr (std::is_same_v<Part, Manifest::Record>) {
    io(part.name, part.fields, part.position);
  } else if constexpr (std::is_same_v<Part, Manifest::Record::Field>) {
    io(part.name, part.type, part.position);
  } else if constexpr (std::is_same_v<Part, manifest::Diagnostic>) {
    io(part.kind, part.position, part.message, part.help);
  } else if constexpr (std::is_same_v<Part, Literal::Table::value_type>) {
    io(part.first, part.second);
  } else if constexpr (!std::is_same_v<Part, std::monostate>) {
    auto& m = part.manifest;
    io(m.version, m.description, m.library, m.name_position, m.version_position, m.library_position,
       m.dependencies, m.variants, m.functions, m.provides, m.config, m.metadata, m.records, m.devices,
       m.python, part.diagnostics);
  }
}

struct Encoder {
  template <class... Ts>
  void operator()(const Ts&... fields) {
    (Put(fields), ...);
  }
  template <class T>
  void Put(const T& field) {
    if constexpr (std::is_same_v<T, double>) {
      out.Number(std::bit_cast<uint64_t>(field));
    } else if constexpr (std::is_scalar_v<T>) {
      out.Number(static_cast<uint64_t>(field));
    } else if constexpr (std::is_same_v<T, std::string>) {
      out.String(field);
    } else if constexpr (std::is_same_v<T, Literal>) {
      out.Number(field.variant().index());
      std::visit(*this, field.variant());
    } else if constexpr (requires { field.begin(); }) {
      out.Number(field.size());
      for (const auto& item : field) Put(item);
    } else {
      Fields(*this, field);
    }
  }

  ByteWriter& out;
};

struct Decoder {
  template <class... Ts>
  void operator()(Ts&... fields) {
    (Get(fields), ...);
  }
  template <class T>
  void Get(T& field) {
    if constexpr (std::is_same_v<T, double>) {
      field = std::bit_cast<double>(in.Number());
    } else if constexpr (std::is_same_v<T, manifest::Diagnostic::Kind>) {
      const uint64_t kind = in.Number();
      field = static_cast<T>(kind <= static_cast<uint64_t>(T::kUnknownType) ? kind : in.Fail());
    } else if constexpr (std::is_scalar_v<T>) {
      field = static_cast<T>(in.Number());
    } else if constexpr (std::is_same_v<T, std::string>) {
      field = in.String();
    } else if constexpr (std::is_same_v<T, Literal>) {
      if (++depth > kMaxLiteralDepth) in.Fail();
      GetAlternative(field, in.Number());
      --depth;
    } else if constexpr (requires { field.begin(); }) {
      // Grown item by item: nested lists could each claim all the remaining bytes.
      const size_t count = in.Count();
      field.reserve(std::min<size_t>(count, 16));
      while (field.size() < count && in.ok()) Get(field.emplace_back());
    } else {
      Fields(*this, field);
    }
  }
  template <size_t Index = 1>
  void GetAlternative(Literal& field, uint64_t index) {
    if constexpr (Index < std::variant_size_v<Literal::Variant>) {
      if (index != Index) return GetAlternative<Index + 1>(field, index);
      std::variant_alternative_t<Index, Literal::Variant> held{};
      Get(held);
      field = Literal(std::move(held));
    }
  }

  ByteReader in;
  int depth = 0;
};

std::string_view StampBytes(const platform::Stamp& stamp) {
  static_assert(std::has_unique_object_representations_v<platform::Stamp>);
  return {reinterpret_cast<const char*>(&stamp), sizeof stamp};
}

}  // namespace

// A record has its libraries' files as this system names them.
uint64_t IndexEdition() { return HashBytes(LAZYPLUG_VERSION LAZYPLUG_LIBRARY_SUFFIX, kRecordLayout); }

std::optional<KeyedFile> OpenIndex(const std::string& directory, bool whole) {
  return KeyedFile::Open(platform::File(base::Cat(directory, "/", kIndexFile)), IndexEdition(), whole);
}

std::string ProvidersKey(std::string_view id) { return base::Cat("/", id); }

std::string Record::Encode(const Entry& entry, const std::optional<platform::Stamp>& stamp,
                           uint64_t content_hash) {
  Record record;
  record.stamp_ = stamp ? StampBytes(*stamp) : "";
  record.content_hash_ = content_hash;
  return record.WithEntry(entry);
}

std::string Record::EncodeText(std::string_view text, std::string_view name,
                               const std::optional<platform::Stamp>& stamp, uint64_t content_hash) {
  const std::optional<std::vector<std::string_view>> ids = manifest::Skim(text);
  if (!ids) return Encode({manifest::ReadManifest(text, name, "")}, stamp, content_hash);
  ByteWriter provided;
  for (const std::string_view id : *ids) provided.String(id);
  Record record;
  record.stamp_ = stamp ? StampBytes(*stamp) : "";
  record.content_hash_ = content_hash;
  record.form_ = kText;
  record.provided_ = provided.bytes();
  record.body_ = text;
  return record.Bytes();
}

std::string Record::WithStamp(const platform::Stamp& stamp) const {
  Record record = *this;
  record.stamp_ = StampBytes(stamp);
  return record.Bytes();
}

std::string Record::WithEntry(const Entry& entry) const {
  ByteWriter provided, body;
  for (const Manifest::Provided& interface : entry.manifest.provides) provided.String(interface.id);
  Encoder{body}(entry);
  Record record = *this;
  record.form_ = entry.is_manifest ? kParsed : kOtherFile;
  record.provided_ = provided.bytes();
  record.body_ = body.bytes();
  return record.Bytes();
}

std::string Record::Bytes() const {
  constexpr size_t kMostInNumbers = 16;
  ByteWriter out;
  out.bytes().reserve(kMostInNumbers + stamp_.size() + provided_.size() + body_.size());
  out.String(stamp_);
  out.Number(content_hash_);
  out.Number(form_);
  out.String(provided_);
  return std::move(out.bytes().append(body_));
}

Record::Record(std::string_view bytes) {
  ByteReader in(bytes);
  stamp_ = in.String();
  content_hash_ = in.Number();
  form_ = in.Number();
  provided_ = in.String();
  body_ = in.rest();
}

bool Record::HasStamp(const platform::Stamp& stamp) const { return stamp_ == StampBytes(stamp); }

Entry Record::Decode(std::string_view directory, std::string_view name) const {
  std::string file = base::Cat(directory, "/", name, kManifestSuffix);
  if (is_text()) return {manifest::ReadManifest(body_, name, std::move(file))};
  Entry entry;
  Decoder decoder{ByteReader(body_)};
  decoder(entry);
  if (!decoder.in.ok()) {
    entry = {};
    entry.diagnostics.push_back({manifest::Diagnostic::Kind::kUnreadable,
                                 {},
                                 base::Cat("its record in ", kIndexFile, " is malformed"),
                                 "run `plugcheck index` on the directory"});
  }
  entry.manifest.name = name;
  entry.manifest.file = std::move(file);
  return entry;
}

}  // namespace lazyplug::catalog
