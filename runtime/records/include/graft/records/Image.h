// Decodes PNG and JPEG to the 8-bit pixels that TensorFlow gives.

#ifndef GRAFT_RECORDS_IMAGE_H
#define GRAFT_RECORDS_IMAGE_H

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace graft::records {

struct ImageShape {
  int64_t height, width;
  /// Gray, gray and alpha, RGB or RGBA.
  int64_t channels;
};

/// Reads the header alone. With 0 `channels`, the image keeps its own. Throws
/// if the pixels would take more than `maxBytes`.
ImageShape measureImage(std::string_view encoded, int64_t channels,
                        uint64_t maxBytes);

/// `shape` is from measureImage. Rows start `rowBytes` apart.
void decodeImage(std::string_view encoded, ImageShape shape, uint8_t *pixels,
                 size_t rowBytes);

} // namespace graft::records

#endif // GRAFT_RECORDS_IMAGE_H
