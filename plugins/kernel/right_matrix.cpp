#include "kernel/right_matrix.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "common/blocks.hpp"
#include "common/input.hpp"
#include "common/nibbles.hpp"
#include "common/product_limits.hpp"
#include "kernel/int8_dot.hpp"

namespace bundled::kernel {
namespace {

// Turns the codes 0 to 15 into -8 to 7 in two's complement.
constexpr Word kInt4Flip = 0x88888888;

constexpr Word FlipOf(Encoding encoding) {
  return encoding == Encoding::kInt8 ? kInt8Flip : encoding == Encoding::kInt4 ? kInt4Flip : 0;
}

// Rows are read in stretches too short for the CPU to prefetch by itself.
constexpr int64_t kRowsAhead = 8;

// An unpacked matrix, in bytes.
struct Source {
  Source(const Tensor& tensor, Encoding encoding)
      : data(tensor.data<uint8_t>()),
        item(static_cast<int64_t>(tensor.dtype().size())),
        rows(tensor.shape()[0]),
        columns(tensor.shape()[1]),
        row_step(tensor.strides()[0] * item),
        column_step(tensor.strides()[1] * item),
        flip(FlipOf(encoding)) {}

  size_t rows_per_word() const { return item == 1 ? sizeof(Word) : 1; }
  const uint8_t* At(size_t word, size_t column) const {
    return data + static_cast<int64_t>(word * rows_per_word()) * row_step +
           static_cast<int64_t>(column) * column_step;
  }

  // For the edges of the matrix, and for any strides.
  Word Gather(size_t word, size_t column) const {
    if (column >= columns || word * rows_per_word() >= rows) return flip;
    const uint8_t* first = At(word, column);
    Word gathered = 0;
    if (item == 1) {
      const auto count = static_cast<int64_t>(std::min(sizeof(Word), rows - word * sizeof(Word)));
      for (int64_t i = 0; i < count; ++i) gathered |= Word{first[i * row_step]} << (8 * i);
    } else {
      std::memcpy(&gathered, first, sizeof(Word));
    }
    return gathered ^ flip;
  }

  const uint8_t* data;
  int64_t item;
  size_t rows;
  size_t columns;
  int64_t row_step;
  int64_t column_step;
  Word flip;
};

template <size_t kFirst, size_t... kLane>
HWY_INLINE Words Interleave(Words a, Words b, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * kWordLanes)...);
}

// The steps are in bytes.
HWY_INLINE void TransposeSquare(const uint8_t* from, int64_t step, Word flip, void* to, size_t to_step) {
  constexpr size_t kHalf = kWordLanes / 2;
  Words square[kWordLanes];
#pragma GCC unroll 16
  for (size_t i = 0; i < kWordLanes; ++i) square[i] = LoadWords(from + static_cast<int64_t>(i) * step);
#pragma GCC unroll 4
  for (int round = 0; round < std::countr_zero(kWordLanes); ++round) {
    Words mixed[kWordLanes];
#pragma GCC unroll 8
    for (size_t i = 0; i < kHalf; ++i) {
      mixed[2 * i] = Interleave<0>(square[i], square[i + kHalf], std::make_index_sequence<kWordLanes>());
      mixed[2 * i + 1] =
          Interleave<kHalf>(square[i], square[i + kHalf], std::make_index_sequence<kWordLanes>());
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kWordLanes; ++i) square[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kWordLanes; ++i)
    StoreWords(square[i] ^ flip, static_cast<uint8_t*>(to) + i * to_step);
}

// One row of one panel, from a source whose rows are contiguous.
HWY_INLINE void InterleaveRows(const Source& source, const uint8_t* from, Word* to) {
  if (source.item != 1) {
    std::memcpy(to, from, kPanel * sizeof(Word));
    return;
  }
  const hn::CappedTag<uint8_t, kPanel> d;
  const auto flip = hn::Set(d, static_cast<uint8_t>(source.flip));
  for (size_t i = 0; i < kPanel; i += hn::Lanes(d)) {
    const auto row = [&](int64_t index) {
      const uint8_t* at = from + index * source.row_step + i;
      Prefetch(at, kRowsAhead * source.row_step);
      return hn::Xor(hn::LoadU(d, at), flip);
    };
    hn::StoreInterleaved4(row(0), row(1), row(2), row(3), d, reinterpret_cast<uint8_t*>(to + i));
  }
}

// Each of a panel's first `columns` becomes a row.
void UnpackPanel(const Word* panel, size_t columns, size_t row_bytes, Word flip, uint8_t* to) {
  const size_t fast_columns = columns - columns % kWordLanes;
  const size_t fast_words = row_bytes / sizeof(Words) * kWordLanes;
  for (size_t column = 0; column < fast_columns; column += kWordLanes) {
    for (size_t word = 0; word < fast_words; word += kWordLanes) {
      TransposeSquare(reinterpret_cast<const uint8_t*>(panel + word * kPanel + column), kPanel * sizeof(Word),
                      flip, to + column * row_bytes + word * sizeof(Word), row_bytes);
    }
  }
  for (size_t column = 0; column < columns; ++column) {
    for (size_t byte = column < fast_columns ? fast_words * sizeof(Word) : 0; byte < row_bytes; ++byte) {
      const Word word = panel[byte / sizeof(Word) * kPanel + column] ^ flip;
      to[column * row_bytes + byte] = static_cast<uint8_t>(word >> (byte % sizeof(Word) * 8));
    }
  }
}

// Keeps the order in memory, which is the fast one to read.
Tensor WidenedMatrix(Context context, const Tensor& b, Tensor& storage) {
  const bool by_columns = std::abs(b.strides()[0]) < std::abs(b.strides()[1]);
  const Tensor ordered = by_columns ? Transposed(b) : b;
  const FloatInput input(ordered, "b");
  const MutableTensor wide = context.NewTensor(lazyplug::kFloat32, ordered.shape());
  ForEachPiece(context, input.size(),
               [&](size_t begin, size_t count) { input.CopyTo(begin, count, wide.data<float>() + begin); });
  storage = wide;
  return by_columns ? Transposed(wide) : storage;
}

}  // namespace

RightMatrix RightMatrix::View(Context context, const Tensor& b, std::optional<std::string_view> format) {
  RequireMatrix(b, "b");
  RightMatrix matrix(Encoding::kFloat32, b, b.shape()[0]);
  if (format) {
    matrix.encoding_ = Encoding::kFloat8;
    matrix.float8_ = ParseFloat8(*format);
    RequireDType(b, "b, given a float8 format,", lazyplug::kUint8);
  } else if (b.dtype() == lazyplug::kInt8) {
    matrix.encoding_ = Encoding::kInt8;
    matrix.padded_depth_ = RoundUp(matrix.depth_, kInt8WordMultiple * sizeof(Word));
  } else if (!IsFloat(b.dtype())) {
    RefuseType({"b must be int8, float64, float32, float16, bfloat16, or uint8 with a float8 format, not ",
                b.dtype()});
  } else if (b.dtype() != lazyplug::kFloat32) {
    matrix.source_ = WidenedMatrix(context, b, matrix.widened_);
  }
  return matrix;
}

RightMatrix RightMatrix::PackOffsetUint4(Context context, const Tensor& codes, const Tensor& scale,
                                         const Tensor& offset, std::optional<int64_t> depth) {
  RequireMatrix(codes, "codes");
  RequireMatrix(scale, "scale");
  RequireDType(codes, "codes", lazyplug::kUint8);
  RequireFloatOffsets(offset, "offset");
  const std::vector<int64_t> shape = UnpackedShape(codes.shape(), 4);
  if (scale.shape()[0] != shape[0] || !SameShape(scale.shape(), offset.shape())) {
    Refuse({"scale and offset must both have shape [", shape[0], ", groups], not ", scale.shape(), " and ",
            offset.shape()});
  }
  const auto group_size = static_cast<int64_t>(Blocks::OfScale(shape, scale.shape()).size);
  CheckInt4GroupSize(group_size);
  if (depth && *depth != shape[1] && (*depth > shape[1] || *depth <= shape[1] - group_size)) {
    Refuse({"depth must end in the last group of the ", shape[1], " codes of a row, not at ", *depth});
  }

  RightMatrix matrix = RightMatrix(Encoding::kInt4, Transposed(codes), shape[1]).Packed(context);
  matrix.depth_ = depth.value_or(shape[1]);
  const size_t groups = matrix.groups_ = scale.shape()[1];
  const MutableTensor parameters =
      context.NewTensor(lazyplug::kFloat32, {static_cast<int64_t>(matrix.panels() * groups * 2 * kPanel)});
  std::fill_n(parameters.data<float>(), parameters.size(), 0.0F);
  const FloatInput inputs[] = {{scale, "scale"}, {offset, "offset"}};
  const Buffer<float> buffer(groups);
  for (size_t column = 0; column < matrix.columns_; ++column) {
    float* to = parameters.data<float>() + column / kPanel * groups * 2 * kPanel + column % kPanel;
    for (size_t which = 0; which < 2; ++which) {
      const float* row = inputs[which].Read(column * groups, groups, buffer.data());
      for (size_t group = 0; group < groups; ++group) to[(2 * group + which) * kPanel] = row[group];
    }
  }
  matrix.parameters_ = parameters;
  return matrix;
}

RightMatrix RightMatrix::Packed(Context context) const {
  const size_t stride = words() * kPanel;
  const MutableTensor storage = context.NewTensor(
      lazyplug::kUint32, {static_cast<int64_t>(panels()), static_cast<int64_t>(words()), kPanel});
  if (stride > 0) {
    context.ParallelFor(panels(), DivideUp(kTask, stride), [&](size_t first, size_t end) {
      for (; first < end; first += kBlockPanels) {
        PackSlabs(first, std::min(kBlockPanels, end - first), 0, words(),
                  storage.data<Word>() + first * stride, stride);
      }
    });
  }
  RightMatrix matrix = *this;
  matrix.source_ = matrix.widened_ = {};
  matrix.packed_ = storage;
  return matrix;
}

std::vector<Tensor> RightMatrix::Unpacked(Context context) const {
  const auto rows = static_cast<int64_t>(columns_);
  const lazyplug::DType dtype = encoding_ == Encoding::kFloat32 ? lazyplug::kFloat32
                                : encoding_ == Encoding::kInt8  ? lazyplug::kInt8
                                                                : lazyplug::kUint8;
  const size_t width = encoding_ == Encoding::kInt4 ? padded_depth_ / 2 : depth_;
  const MutableTensor codes = context.NewTensor(dtype, {rows, static_cast<int64_t>(width)});
  const size_t row_bytes = width * dtype.size();
  context.ParallelFor(panels(), DivideUp(kTask, words() * kPanel + 1), [&](size_t index, size_t end) {
    for (; index < end; ++index) {
      UnpackPanel(panel(index), std::min(kPanel, columns_ - index * kPanel), row_bytes, FlipOf(encoding_),
                  codes.data<uint8_t>() + index * kPanel * row_bytes);
    }
  });
  std::vector<Tensor> parts = {codes};
  for (size_t which = 0; encoding_ == Encoding::kInt4 && which < 2; ++which) {
    const MutableTensor part = context.NewTensor(lazyplug::kFloat32, {rows, static_cast<int64_t>(groups_)});
    auto* to = part.data<float>();
    for (size_t column = 0; column < columns_; ++column) {
      for (size_t group = 0; group < groups_; ++group)
        *to++ = group_parameters(column / kPanel, group)[which * kPanel + column % kPanel];
    }
    parts.push_back(part);
  }
  return parts;
}

void RightMatrix::PackSlabs(size_t first_panel, size_t count, size_t first_word, size_t words, Word* to,
                            size_t panel_stride) const {
  const Source source(source_, encoding_);
  const size_t first_column = first_panel * kPanel;
  const auto target = [&](size_t word, size_t column) {
    return to + column / kPanel * panel_stride + word * kPanel + column % kPanel;
  };

  // The rectangle that goes by vectors.
  size_t fast_words = std::min(words, source.rows / source.rows_per_word() - first_word);
  size_t fast_columns = std::min(count * kPanel, columns_ - first_column);
  if (source.row_step == source.item) {
    fast_words -= fast_words % kWordLanes;
    fast_columns -= fast_columns % kWordLanes;
    for (size_t column = 0; column < fast_columns; column += kWordLanes) {
      const uint8_t* from = source.At(first_word, first_column + column);
      for (size_t word = 0; word < fast_words; word += kWordLanes) {
        TransposeSquare(from + word * sizeof(Word), source.column_step, source.flip, target(word, column),
                        kPanel * sizeof(Word));
      }
    }
  } else if (source.column_step == source.item) {
    fast_columns -= fast_columns % kPanel;
    for (size_t word = 0; word < fast_words; ++word) {
      for (size_t column = 0; column < fast_columns; column += kPanel) {
        InterleaveRows(source, source.At(first_word + word, first_column + column), target(word, column));
      }
    }
  } else {
    fast_words = 0;
  }

  for (size_t word = 0; word < words; ++word) {
    for (size_t column = word < fast_words ? fast_columns : 0; column < count * kPanel; ++column) {
      *target(word, column) = source.Gather(first_word + word, first_column + column);
    }
  }
}

}  // namespace bundled::kernel
