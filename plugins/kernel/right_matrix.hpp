// The matrix b of a product: a view of the caller's tensor, or packed in memory of its own.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/minifloat.hpp"
#include "common/pieces.hpp"
#include "kernel/words.hpp"

namespace bundled::kernel {

enum class Encoding { kFloat32, kInt8, kFloat8, kInt4 };

// Part of one panel: `words` rows of kPanel words.
struct Slab {
  const Word* data;
  size_t panel;
  size_t first_word;
  size_t words;
};

// Never changes once made, so threads share it freely.
class RightMatrix {
 public:
  static constexpr char kHandleName[] = "kernel.Matrix";

  // Borrows b, which is [K, N]: floats, int8, or uint8 codes in the float8 `format`.
  static RightMatrix View(Context context, const Tensor& b, std::optional<std::string_view> format);
  // Packs offset_uint4 codes, [N, K / 2], with their parameters, [N, groups]. A `depth` under K
  // leaves out the end of the last group.
  static RightMatrix PackOffsetUint4(Context context, const Tensor& codes, const Tensor& scale,
                                     const Tensor& offset, std::optional<int64_t> depth);

  // The same matrix, borrowing nothing.
  RightMatrix Packed(Context context) const;

  // The other way: [N, K] weights, and for kInt4 their scales and offsets.
  std::vector<Tensor> Unpacked(Context context) const;

  Encoding encoding() const { return encoding_; }
  const Minifloat& float8() const { return float8_; }
  size_t depth() const { return depth_; }
  size_t columns() const { return columns_; }
  size_t panels() const { return DivideUp(columns_, kPanel); }
  size_t elements_per_word() const {
    return encoding_ == Encoding::kFloat32 ? 1 : encoding_ == Encoding::kInt4 ? 8 : 4;
  }
  size_t words() const { return DivideUp(padded_depth_, elements_per_word()); }
  bool packed() const { return static_cast<bool>(packed_); }
  bool row_major() const { return !packed() && source_.strides()[1] == 1; }

  // For a packed matrix. Padding stands for zeros.
  const Word* panel(size_t index) const { return packed_.data<Word>() + index * words() * kPanel; }
  // For a view: packs the same words of `count` panels, which start `panel_stride` words apart in `to`.
  void PackSlabs(size_t first_panel, size_t count, size_t first_word, size_t words, Word* to,
                 size_t panel_stride) const;

  // For kInt4. A group's parameters are kPanel scales, then kPanel offsets.
  size_t words_per_group() const { return words() / groups_; }
  const float* group_parameters(size_t panel, size_t group) const {
    return parameters_.data<float>() + (panel * groups_ + group) * 2 * kPanel;
  }

 private:
  RightMatrix(Encoding encoding, Tensor source, size_t depth)
      : encoding_(encoding),
        depth_(depth),
        padded_depth_(depth),
        columns_(source.shape()[1]),
        source_(std::move(source)) {}

  Encoding encoding_;
  Minifloat float8_{};
  size_t depth_;
  size_t padded_depth_;  // zeros follow depth_ in kInt8, and the rest of a group in kInt4
  size_t columns_;
  size_t groups_ = 0;
  Tensor source_;
  Tensor widened_;  // what source_ views, if the caller gave floats of another size
  Tensor packed_;
  Tensor parameters_;
};

}  // namespace bundled::kernel
