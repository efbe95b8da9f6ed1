// Blocks: the runs of consecutive elements that share a scale.
#pragma once

#include <algorithm>
#include <vector>

#include "common/errors.hpp"
#include "common/layout.hpp"

namespace bundled {

struct Blocks {
  static Blocks PerTensor(Shape values) {
    return {RowCount(values) * ColumnCount(values), 1, std::vector<int64_t>(values.size(), 1)};
  }

  static Blocks PerRow(Shape values) {
    return {ColumnCount(values), RowCount(values), WithColumns(values, 1)};
  }

  static Blocks PerGroup(Shape values, int64_t group_size) {
    if (group_size <= 0) Refuse({"group_size must be positive, not ", group_size});
    if (ColumnCount(values) % group_size != 0) {
      Refuse({"the group size, ", group_size, ", does not divide the last axis of shape ", values});
    }
    const size_t groups = ColumnCount(values) / group_size;
    return {static_cast<size_t>(group_size), RowCount(values) * groups, WithColumns(values, groups)};
  }

  // The blocks that a scale of this shape stands for.
  static Blocks OfScale(Shape values, Shape scale) {
    const size_t groups = ColumnCount(scale);
    const size_t count = RowCount(scale) * groups;
    const size_t columns = ColumnCount(values);
    std::vector<int64_t> shape(scale.begin(), scale.end());
    if (count == 1) return {RowCount(values) * columns, 1, std::move(shape)};
    if (scale.size() != values.size() || !SameShape(LeadingAxes(scale), LeadingAxes(values)) ||
        (groups == 0 ? columns != 0 : columns % groups != 0)) {
      Refuse({"a scale of shape ", scale, " does not fit values of shape ", values,
              ": it needs one element, or their leading axes and a last axis that divides theirs"});
    }
    return {groups == 0 ? 0 : columns / groups, count, std::move(shape)};
  }

  size_t size;
  size_t count;
  std::vector<int64_t> shape;  // of a tensor with one element per block
};

// The commonest size of a group. Code that knows it at compile time has no inner loops.
inline constexpr size_t kUsualGroup = 32;

// ForEachRun over the blocks that a piece touches.
template <class Visit>
[[gnu::always_inline]] inline void ForEachBlockRun(size_t begin, size_t count, size_t block_size,
                                                   const Visit& visit) {
  if (block_size != kUsualGroup) return ForEachRun(begin, count, block_size, visit);
  for (size_t done = 0; done < count; done += kUsualGroup)
    visit((begin + done) / kUsualGroup, done, kUsualGroup);
}

// `fault` goes on from "row 3 of x ".
[[noreturn, gnu::cold]] inline void RefuseBlock(const Blocks& blocks, size_t block, const char* name,
                                                const char* fault) {
  if (blocks.count == 1) Refuse({name, " ", fault});
  const size_t groups = ColumnCount(blocks.shape);
  if (groups == 1) Refuse({"row ", block, " of ", name, " ", fault});
  Refuse({"group ", block % groups, " of row ", block / groups, " of ", name, " ", fault});
}

inline constexpr char kNotFinite[] = "holds a NaN or an infinity, so it has no scale";

}  // namespace bundled
