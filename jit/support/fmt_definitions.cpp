// The compiled part of fmt, so that a program need not load libfmt: loading a library costs more
// than a small kernel. Whatever this leaves undefined still comes from libfmt.
#include <fmt/format-inl.h>

#if FMT_VERSION / 10000 == 9
namespace fmt::detail {

template char decimal_point_impl<char>(locale_ref);
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;

}  // namespace fmt::detail
#endif
