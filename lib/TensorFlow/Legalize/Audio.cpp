// The features that speech models compute from samples.

#include "Positions.h"

#include <numbers>

namespace mlir::graft::tf {

/// From `[samples, channels]` to `[channels, frames, frequencies]`.
static Outputs spectrogram(Node &node) {
  constexpr int64_t kMaxWindow = 1 << 30;
  int64_t width = node.intAttr("window_size"), stride = node.intAttr("stride");
  if (width < 2 || width > kMaxWindow || stride < 1)
    return node.refuse() << "window_size must be in [2, " << kMaxWindow
                         << "] and stride positive, but they are " << width
                         << " and " << stride;
  Expr x = node.ranked(0, 2).transpose({1, 0}), zero = node.index(0);
  Expr count = max(floorDiv(x.size(1) - width, stride) + 1, 0);
  Expr taps = node.iota(node.index(width));
  Expr frames = x.gather(node.iota(count).expand(1) * stride + taps, 1);

  // A periodic Hann window, in a form that is accurate near its ends.
  Expr rise = sin(toReal(min(taps, width - taps)) *
                  (std::numbers::pi / static_cast<double>(width)));
  auto length = static_cast<int64_t>(llvm::PowerOf2Ceil(width));
  frames = (frames * (rise * rise))
               .padAlong(2, x.like(0), zero, node.index(length - width));
  Expr spectrum =
      node.create<tg::FFTOp>(Value(complex(frames, x.like(0))), int64_t{2})
          .sliceAlong(2, zero, node.index(length / 2 + 1));
  Expr power =
      real(spectrum) * real(spectrum) + imag(spectrum) * imag(spectrum);
  return node.boolAttr("magnitude_squared") ? power : sqrt(power);
}

/// `[frequencies, filters]`: triangles that are evenly spaced in mels.
static Expr getMelFilters(Node &node, Expr frequencies, int64_t count) {
  double low = node.floatAttr("lower_frequency_limit");
  double high = node.floatAttr("upper_frequency_limit");
  if (low < 0 || high <= low)
    node.refuse() << "the frequency limits " << low << " and " << high
                  << " must ascend from at least 0";
  Expr rate = node.integers(1, {}).front();
  node.check((rate > 0) & (frequencies > 1),
             "cannot use a sample rate of {} with {} frequencies",
             {rate, frequencies});
  Expr hertzPerBin = toReal(rate) / toReal(2 * (frequencies - 1));
  Expr first = toIndex(low / hertzPerBin + 1.5),
       last = toIndex(high / hertzPerBin);
  node.check(last < frequencies,
             "upper_frequency_limit is over half the sample rate of {}", rate);

  // Mels grow with log1p(hertz / 700), and their scale cancels out.
  constexpr double kKnee = 700;
  double lowMel = std::log1p(low / kKnee);
  double spacing =
      (std::log1p(high / kKnee) - lowMel) / static_cast<double>(count + 1);
  Expr bins = node.iota(frequencies).expand(1);
  Expr position =
      (log1p(toReal(bins) * hertzPerBin / kKnee) - lowMel) / spacing;
  Expr peaks = toReal(node.iota(node.index(count)) + 1);
  return select((bins >= first) & (bins <= last),
                max(1 - abs(position - peaks), 0), 0);
}

static Outputs mfcc(Node &node) {
  constexpr int64_t kMaxFilters = 1 << 20;
  int64_t filters = node.intAttr("filterbank_channel_count");
  int64_t kept = node.intAttr("dct_coefficient_count");
  if (kept < 1 || kept > filters || filters > kMaxFilters)
    return node.refuse() << "cannot take " << kept << " coefficients from "
                         << filters << " filters";
  Expr power = node.ranked(0, 3);
  Expr energy = apply<tg::MatMulOp>(
      sqrt(power), getMelFilters(node, power.size(2), filters));

  // A discrete cosine transform. Its angles are exact, in steps of pi / 2n.
  Expr steps = (node.iota(node.index(filters)).expand(1) * 2 + 1) *
               node.iota(node.index(kept)) % (4 * filters);
  auto n = static_cast<double>(filters);
  Expr basis = apply<tg::CosOp>(toReal(steps) * (std::numbers::pi / (2 * n))) *
               std::sqrt(2 / n);
  constexpr double kLeastEnergy = 1e-12;
  return apply<tg::MatMulOp>(log(max(energy, kLeastEnergy)), basis);
}

void addAudioRules(RuleTable &table) {
  table.add("AudioSpectrogram", spectrogram);
  table.add("Mfcc", mfcc);
}

} // namespace mlir::graft::tf
