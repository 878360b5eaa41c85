#include "graft/records/Image.h"

#include "graft/records/Buffer.h"
#include "graft/records/Error.h"

#include <array>
#include <csetjmp>
#include <cstdio>
#include <png.h>
#include <turbojpeg.h>
#include <utility>

using namespace std::string_view_literals;

namespace graft::records {
namespace {

class Png {
public:
  explicit Png(std::string_view encoded) : rest(encoded) {}
  ~Png() { png_destroy_read_struct(&png, &info, nullptr); }
  Png(const Png &) = delete;
  Png &operator=(const Png &) = delete;

  ImageShape readHeader() {
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, noteError,
                                 [](png_structp, const char *) {});
    info = png_create_info_struct(png);
    if (!info)
      throw std::bad_alloc();
    png_set_read_fn(png, this, readBytes);
    guard([&] { png_read_info(png, info); });
    int64_t channels = png_get_channels(png, info);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE)
      channels = png_get_valid(png, info, PNG_INFO_tRNS) ? 4 : 3;
    return {png_get_image_height(png, info), png_get_image_width(png, info),
            channels};
  }

  void decode(ImageShape shape, uint8_t *pixels, size_t rowBytes) {
    readHeader();
    guard([&] {
      convertTo(shape.channels);
      int passes = png_set_interlace_handling(png);
      png_read_update_info(png, info);
      if (std::cmp_not_equal(png_get_rowbytes(png, info),
                             shape.width * shape.channels))
        png_error(png, "its rows have an unexpected size");
      for (int pass = 0; pass < passes; ++pass)
        for (int64_t row = 0; row < shape.height; ++row)
          png_read_row(png, pixels + row * rowBytes, nullptr);
      png_read_end(png, nullptr);
    });
  }

private:
  void convertTo(int64_t channels) {
    png_set_expand(png);
    png_set_strip_16(png);
    // TensorFlow does not scale this to 8 bits, and models have learnt from it.
    uint32_t opaque = (1U << png_get_bit_depth(png, info)) - 1;
    if (channels % 2 == 0)
      png_set_add_alpha(png, opaque, PNG_FILLER_AFTER);
    else
      png_set_strip_alpha(png);
    // The weights of red and green in ITU-R BT.601, in hundred-thousandths.
    constexpr int red = 29'900, green = 58'700;
    if (channels >= 3)
      png_set_gray_to_rgb(png);
    else if (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR)
      png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, red, green);
  }

  /// libpng fails by a long jump, so `step` may own nothing.
  template <typename Step>
  void guard(Step step) {
    if (setjmp(png_jmpbuf(png)))
      fail(Error::Damage, "the PNG image is damaged: ", message.data());
    step();
  }

  static void noteError(png_structp png, const char *text) {
    auto &message = static_cast<Png *>(png_get_error_ptr(png))->message;
    std::snprintf(message.data(), message.size(), "%s", text);
    png_longjmp(png, 1);
  }

  static void readBytes(png_structp png, png_bytep destination, size_t count) {
    std::string_view &rest = static_cast<Png *>(png_get_io_ptr(png))->rest;
    if (rest.copy(reinterpret_cast<char *>(destination), count) != count)
      png_error(png, "it is truncated");
    rest.remove_prefix(count);
  }

  std::string_view rest;
  png_structp png = nullptr;
  png_infop info = nullptr;
  std::array<char, 128> message = {};
};

class Jpeg {
public:
  explicit Jpeg(std::string_view encoded) : encoded(encoded) {
    if (!handle)
      throw std::bad_alloc();
  }

  ImageShape readHeader() {
    int width = 0, height = 0, subsampling = 0;
    // Harmless warnings fail this too, but leave the sizes.
    int status = tjDecompressHeader3(handle.get(), getBytes(), encoded.size(),
                                     &width, &height, &subsampling, &colors);
    if (width <= 0 || height <= 0)
      failDamaged(status == 0 ? "it has no pixels" : getMessage());
    return {height, width, colors == TJCS_GRAY ? 1 : 3};
  }

  void decode(ImageShape shape, uint8_t *pixels, size_t rowBytes) {
    readHeader();
    bool isInk = colors == TJCS_CMYK || colors == TJCS_YCCK;
    if (shape.channels == 2 || (isInk && shape.channels != 3))
      fail(Error::Mismatch, "this JPEG image cannot be decoded to ",
           shape.channels, " channels; ask for 3");
    if (isInk)
      return decodeInks(shape, pixels, rowBytes);
    decodeAs(shape.channels == 1   ? TJPF_GRAY
             : shape.channels == 3 ? TJPF_RGB
                                   : TJPF_RGBA,
             shape, pixels, rowBytes);
  }

private:
  void decodeAs(TJPF format, ImageShape shape, uint8_t *pixels,
                size_t rowBytes) {
    constexpr int flags = TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS;
    if (tjDecompress2(handle.get(), getBytes(), encoded.size(), pixels,
                      shape.width, rowBytes, shape.height, format, flags) == 0)
      return;
    // This is the error, or else the first warning. That hides any later one of
    // a truncated image, whose rest libjpeg makes up.
    const char *message = getMessage();
    if (!isHarmless(message))
      failDamaged(message);
    if (encoded.find(endOfImage, encoded.rfind(startOfScan)) == encoded.npos)
      failDamaged("it is truncated");
  }

  /// Cameras write such files, and TensorFlow reads them. TurboJPEG gives a
  /// warning no code of its own.
  static bool isHarmless(std::string_view message) {
    return message.find("extraneous bytes before marker") != message.npos ||
           message.find("unknown JFIF revision") != message.npos;
  }

  void decodeInks(ImageShape shape, uint8_t *pixels, size_t rowBytes) {
    Buffer buffer(shape.height * shape.width * 4);
    auto *inks = reinterpret_cast<uint8_t *>(buffer.data());
    decodeAs(TJPF_CMYK, shape, inks, shape.width * 4);
    // Adobe's files hold what each ink leaves of the light, and others the ink.
    bool isAdobe = encoded.find("\xFF\xEE\x00\x0E"
                                "Adobe"sv) != encoded.npos;
    int flip = isAdobe ? 0 : 0xFF;
    for (int64_t row = 0; row < shape.height; ++row) {
      uint8_t *pixel = pixels + row * rowBytes;
      for (int64_t column = 0; column < shape.width; ++column, inks += 4)
        for (int channel = 0; channel < 3; ++channel)
          *pixel++ = (inks[channel] ^ flip) * (inks[3] ^ flip) / 0xFF;
    }
  }

  const uint8_t *getBytes() const {
    return reinterpret_cast<const uint8_t *>(encoded.data());
  }
  const char *getMessage() const { return tjGetErrorStr2(handle.get()); }

  [[noreturn]] static void failDamaged(const char *problem) {
    fail(Error::Damage, "the JPEG image is damaged: ", problem);
  }

  static constexpr auto startOfScan = "\xFF\xDA"sv, endOfImage = "\xFF\xD9"sv;

  std::string_view encoded;
  std::unique_ptr<void, decltype(&tjDestroy)> handle = {tjInitDecompress(),
                                                        tjDestroy};
  int colors = 0;
};

} // namespace

static bool isPng(std::string_view encoded) {
  if (encoded.starts_with("\x89PNG"))
    return true;
  if (!encoded.starts_with("\xFF\xD8"))
    fail(Error::Damage, "it is neither a PNG nor a JPEG image");
  return false;
}

ImageShape measureImage(std::string_view encoded, int64_t channels,
                        uint64_t maxBytes) {
  if (channels < 0 || channels > 4)
    fail(Error::Usage, "an image has 1 to 4 channels, not ", channels);
  ImageShape shape =
      isPng(encoded) ? Png(encoded).readHeader() : Jpeg(encoded).readHeader();
  if (channels != 0)
    shape.channels = channels;
  if (std::cmp_greater(shape.height * shape.width, maxBytes / shape.channels))
    fail(Error::Damage, "the image, of ", shape.height, " by ", shape.width,
         " pixels, is past the limit of ", maxBytes,
         " bytes; raise max_record_bytes or --max-record-bytes to read it");
  return shape;
}

void decodeImage(std::string_view encoded, ImageShape shape, uint8_t *pixels,
                 size_t rowBytes) {
  if (isPng(encoded))
    Png(encoded).decode(shape, pixels, rowBytes);
  else
    Jpeg(encoded).decode(shape, pixels, rowBytes);
}

} // namespace graft::records
