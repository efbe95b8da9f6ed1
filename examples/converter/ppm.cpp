// Netpbm's binary format: "P6", the width, the height and the largest sample as text, and then the samples.
#include <charconv>
#include <lazyplug/plugin.hpp>

#include "as_functions.hpp"
#include "format.hpp"

namespace {

constexpr std::string_view kSpace = " \t\n\v\f\r";

// It also takes the one space that ends the number.
uint32_t TakeNumber(std::string_view& text) {
  auto skip_to = [&](size_t at) { text.remove_prefix(std::min(at, text.size())); };
  for (skip_to(text.find_first_not_of(kSpace)); text.starts_with('#');
       skip_to(text.find_first_not_of(kSpace)))
    skip_to(text.find_first_of("\r\n"));
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  skip_to(end - text.data());
  if (text.starts_with('#')) skip_to(text.find_first_of("\r\n"));
  if (error != std::errc() || text.find_first_of(kSpace) != 0)
    throw std::runtime_error("its header is damaged");
  skip_to(1);
  return number;
}

class Ppm : public conv::Format {
 public:
  explicit Ppm(const conv::Settings&) {}

  conv::Image Decode(std::string_view file) const override {
    if (!file.starts_with("P6"))
      throw std::runtime_error("it is not a binary PPM file, which starts with P6");
    file.remove_prefix(2);
    const uint32_t width = TakeNumber(file), height = TakeNumber(file), largest = TakeNumber(file);
    if (largest == 0 || largest > 65535) throw std::runtime_error("its largest sample must be 1 to 65535");
    const size_t bytes = largest > 255 ? 2 : 1;
    if (file.size() / bytes / 3 < uint64_t{width} * height) throw std::runtime_error("it is cut short");
    conv::Image image(width, height);
    for (size_t i = 0; i < image.pixels.size() / 4 * 3; ++i) {
      uint32_t sample = 0;
      for (const unsigned char byte : file.substr(i * bytes, bytes)) sample = sample * 256 + byte;
      if (sample > largest) throw std::runtime_error("a sample is larger than its header allows");
      image.pixels[i / 3 * 4 + i % 3] = static_cast<uint8_t>((sample * 255 + largest / 2) / largest);
    }
    return image;
  }

  std::string Encode(const conv::Image& image) const override {
    std::string file = "P6\n" + std::to_string(image.width) + " " + std::to_string(image.height) + "\n255\n";
    for (size_t i = 0; i < image.pixels.size() / 4 * 3; ++i)
      file += static_cast<char>(image.OnWhite(i / 3, i % 3));
    return file;
  }
};

}  // namespace

LAZYPLUG_PLUGIN(ppm, "1.0.0", plugin) {
  plugin.Provide<conv::Format, Ppm>();
  conv::ExportFunctions<Ppm>(plugin);  // for --watch
}
