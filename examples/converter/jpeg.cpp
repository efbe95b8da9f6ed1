#include <cstdio>
// It needs <cstdio> first.
#include <jpeglib.h>

#include <csetjmp>
#include <lazyplug/plugin.hpp>

#include "as_functions.hpp"
#include "format.hpp"

namespace {

// libjpeg's state. The library reports an error by longjmp, which Run turns into an exception.
template <class Info>
class Session {
 public:
  Session() {
    info.err = jpeg_std_error(&errors_);
    info.client_data = &failed_;
    errors_.error_exit = [](j_common_ptr common) {
      std::longjmp(*static_cast<std::jmp_buf*>(common->client_data), 1);
    };
    // A warning means damaged data, for which it would make up pixels.
    errors_.emit_message = [](j_common_ptr common, int level) {
      if (level < 0) common->err->error_exit(common);
    };
  }
  ~Session() { jpeg_destroy(common()); }

  // The jump skips destructors, so `step` must have no variable that needs one.
  void Run(const auto& step) {
    if (setjmp(failed_) == 0) return step();
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(common(), message);
    throw std::runtime_error(message);
  }

  Info info{};

 private:
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&info); }

  jpeg_error_mgr errors_{};
  std::jmp_buf failed_{};
};

// Lets libjpeg write to a string, through a buffer.
struct Destination : jpeg_destination_mgr {
  Destination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr info) { Flush(info, 0); };
    empty_output_buffer = [](j_compress_ptr info) { return Flush(info, sizeof buffer); };
    term_destination = [](j_compress_ptr info) { Flush(info, sizeof buffer - info->dest->free_in_buffer); };
  }

  static boolean Flush(j_compress_ptr info, size_t size) {
    auto& self = static_cast<Destination&>(*info->dest);
    self.file.append(self.buffer, self.buffer + size);
    self.next_output_byte = self.buffer;
    self.free_in_buffer = sizeof buffer;
    return TRUE;
  }

  JOCTET buffer[4096];
  std::string file;
};

class Jpeg : public conv::Format {
 public:
  explicit Jpeg(const conv::Settings& settings) : quality_(settings.quality) {
    if (quality_ < 1 || quality_ > 100) throw std::invalid_argument("the quality must be from 1 to 100");
  }

  conv::Image Decode(std::string_view file) const override {
    Session<jpeg_decompress_struct> jpeg;
    jpeg.Run([&] {
      jpeg_create_decompress(&jpeg.info);
      jpeg_mem_src(&jpeg.info, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_read_header(&jpeg.info, TRUE);
    });
    conv::Image image(jpeg.info.image_width, jpeg.info.image_height);
    std::vector<JSAMPLE> row(3 * size_t{image.width});
    jpeg.Run([&] {
      jpeg.info.out_color_space = JCS_RGB;
      jpeg_start_decompress(&jpeg.info);
      for (size_t y = 0; y < image.height; ++y) {
        JSAMPROW into = row.data();
        jpeg_read_scanlines(&jpeg.info, &into, 1);
        for (size_t i = 0; i < row.size(); ++i) image.pixels[(y * image.width + i / 3) * 4 + i % 3] = row[i];
      }
      jpeg_finish_decompress(&jpeg.info);
    });
    return image;
  }

  std::string Encode(const conv::Image& image) const override {
    Destination destination;
    Session<jpeg_compress_struct> jpeg;
    std::vector<JSAMPLE> row(3 * size_t{image.width});
    jpeg.Run([&] {
      jpeg_create_compress(&jpeg.info);
      jpeg.info.dest = &destination;
      jpeg.info.image_width = image.width;
      jpeg.info.image_height = image.height;
      jpeg.info.input_components = 3;
      jpeg.info.in_color_space = JCS_RGB;
      jpeg_set_defaults(&jpeg.info);
      jpeg_set_quality(&jpeg.info, quality_, TRUE);
      jpeg_start_compress(&jpeg.info, TRUE);
      for (size_t y = 0; y < image.height; ++y) {
        for (size_t i = 0; i < row.size(); ++i) row[i] = image.OnWhite(y * image.width + i / 3, i % 3);
        JSAMPROW from = row.data();
        jpeg_write_scanlines(&jpeg.info, &from, 1);
      }
      jpeg_finish_compress(&jpeg.info);
    });
    return std::move(destination.file);
  }

 private:
  int quality_;
};

}  // namespace

LAZYPLUG_PLUGIN(jpeg, "1.0.0", plugin) {
  plugin.Provide<conv::Format, Jpeg>();
  conv::ExportFunctions<Jpeg>(plugin);  // for --watch
}
