//! Fixed-point numbers, SIMD lanes, 2D vectors and elementary functions.

pub(crate) mod exp;
pub(crate) mod fixed_point;
pub(crate) mod lanes;
pub(crate) mod simd_struct;
pub(crate) mod trig;
pub(crate) mod vector;

/// The fixed-point type of the public API: from −512 to just under 512, in steps of 2⁻²².
pub type Real = fixed::types::I10F22;

/// `value · numerator / denominator`, rounded to nearest with ties away from zero. For initialisation code:
/// `denominator` must be positive, and the result must fit an `i32`.
pub(crate) const fn mul_div(value: i32, numerator: i64, denominator: i64) -> i32 {
    let product = value as i64 * numerator;
    ((product + product.signum() * (denominator / 2)) / denominator) as i32
}
