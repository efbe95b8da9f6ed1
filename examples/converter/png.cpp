#include <png.h>

#include <lazyplug/plugin.hpp>

#include "as_functions.hpp"
#include "format.hpp"

namespace {

struct Header : png_image {
  Header() : png_image{} { version = PNG_IMAGE_VERSION; }
  ~Header() { png_image_free(this); }
  void Check(int succeeded) const {
    if (succeeded == 0) throw std::runtime_error(message);
  }
};

class Png : public conv::Format {
 public:
  explicit Png(const conv::Settings&) {}

  conv::Image Decode(std::string_view file) const override {
    Header png;
    png.Check(png_image_begin_read_from_memory(&png, file.data(), file.size()));
    png.format = PNG_FORMAT_RGBA;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // or libpng takes 16-bit samples for linear ones
    conv::Image image(png.width, png.height);
    png.Check(png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr));
    return image;
  }

  std::string Encode(const conv::Image& image) const override {
    Header png;
    png.width = image.width;
    png.height = image.height;
    png.format = PNG_FORMAT_RGBA;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    std::string file(size, '\0');
    png.Check(png_image_write_to_memory(&png, file.data(), &size, 0, image.pixels.data(), 0, nullptr));
    file.resize(size);
    return file;
  }
};

}  // namespace

LAZYPLUG_PLUGIN(png, "1.0.0", plugin) {
  plugin.Provide<conv::Format, Png>();
  conv::ExportFunctions<Png>(plugin);  // for --watch
}
