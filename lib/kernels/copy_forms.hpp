// How the kernels that copy read and write their words. A form is a size of word and a conversion.
//
// A copy that converts is planned and walked as a plain copy of real64, with the addresses of its real32 side doubled.
// Only the reads and writes here know better: they halve the address, and convert.
#pragma once

#include "kernels/device_code.hpp"
#include "views/strided_copy.hpp"

namespace fundal {

// GPUs need not keep the sign and payload of a NaN. CPUs keep what fits and set the quiet bit, and so do these two.
constexpr int kExtraFractionBits = 52 - 23;

FUNDAL_DEVICE std::uint32_t narrowed(std::uint64_t bits) {
  const auto value = reinterpreted<double>(bits);
  if (value == value) return reinterpreted<std::uint32_t>(static_cast<float>(value));
  const auto sign = static_cast<std::uint32_t>(bits >> 32U) & 0x8000'0000U;
  return sign | 0x7FC0'0000U | (static_cast<std::uint32_t>(bits >> kExtraFractionBits) & 0x007F'FFFFU);
}

FUNDAL_DEVICE std::uint64_t widened(std::uint32_t bits) {
  const auto value = reinterpreted<float>(bits);
  if (value == value) return reinterpreted<std::uint64_t>(static_cast<double>(value));
  const std::uint64_t sign = std::uint64_t{bits & 0x8000'0000U} << 32U;
  return sign | 0x7FF8'0000'0000'0000U | std::uint64_t{bits & 0x007F'FFFFU} << kExtraFractionBits;
}

FUNDAL_DEVICE std::uint64_t narrowed(Chunk pair) {
  const auto number = [&](int part) { return narrowed(pair.parts[part] | std::uint64_t{pair.parts[part + 1]} << 32U); };
  return number(0) | std::uint64_t{number(2)} << 32U;
}

FUNDAL_DEVICE Chunk widened(std::uint64_t pair) {
  const std::uint64_t low = widened(static_cast<std::uint32_t>(pair));
  const std::uint64_t high = widened(static_cast<std::uint32_t>(pair >> 32U));
  return {{std::uint32_t(low), std::uint32_t(low >> 32U), std::uint32_t(high), std::uint32_t(high >> 32U)}};
}

template <class Byte>
FUNDAL_DEVICE Byte* doubled(Byte* address) {
  return reinterpret_cast<Byte*>(reinterpret_cast<std::uintptr_t>(address) * 2);  // NOLINT(performance-no-int-to-ptr)
}

template <class Byte>
FUNDAL_DEVICE Byte* halved(Byte* address) {
  return reinterpret_cast<Byte*>(reinterpret_cast<std::uintptr_t>(address) / 2);  // NOLINT(performance-no-int-to-ptr)
}

template <class FormWord, Conversion kFormConversion = Conversion::none>
struct CopyForm {
  using Word = FormWord;
  static constexpr Conversion kConversion = kFormConversion;

  // The addresses that the plan was made for.
  FUNDAL_DEVICE static std::byte* planned_dst(std::byte* dst) {
    return kConversion == Conversion::narrow ? doubled(dst) : dst;
  }
  FUNDAL_DEVICE static const std::byte* planned_src(const std::byte* src) {
    return kConversion == Conversion::widen ? doubled(src) : src;
  }

  // A piece is a word or more.
  template <class Piece>
  FUNDAL_DEVICE static Piece read(const std::byte* planned) {
    if constexpr (kConversion == Conversion::widen) {
      return widened(load<std::conditional_t<sizeof(Piece) == 8, std::uint32_t, std::uint64_t>>(halved(planned)));
    } else {
      return load<Piece>(planned);
    }
  }

  template <class Piece>
  FUNDAL_DEVICE static void write(std::byte* planned, Piece piece) {
    if constexpr (kConversion == Conversion::narrow) {
      store(halved(planned), narrowed(piece));
    } else {
      store(planned, piece);
    }
  }
};

using CopyForms =
    std::tuple<CopyForm<std::uint8_t>, CopyForm<std::uint16_t>, CopyForm<std::uint32_t>, CopyForm<std::uint64_t>,
               CopyForm<Chunk>, CopyForm<std::uint64_t, Conversion::narrow>, CopyForm<Chunk, Conversion::narrow>,
               CopyForm<std::uint64_t, Conversion::widen>, CopyForm<Chunk, Conversion::widen>>;
constexpr int kCopyForms = std::tuple_size_v<CopyForms>;

template <int kForm>
using CopyFormAt = std::tuple_element_t<std::size_t{kForm}, CopyForms>;

// Its place in that list, where each conversion's two forms follow the two before.
inline int copy_form(int word, Conversion conversion) { return form_of_word(word) + 2 * static_cast<int>(conversion); }

}  // namespace fundal
