//! The exponential, for activations.

use fixed::types::I32F32;

/// `e^−x` for each `x ≥ 0`, within 2·10⁻⁹.
pub(crate) fn exp_of_negative<const N: usize>(x: [I32F32; N]) -> [I32F32; N] {
    // Range reduction: e^−x = 2^−⌊exponent⌋ · e^−remainder, with the remainder in [0, ln 2), where 11 terms suffice.
    const RECIPROCAL_FACTORIALS: [I32F32; 11] = {
        let mut terms = [I32F32::ONE; 11];
        let mut n = 1;
        while n < terms.len() {
            terms[n] = I32F32::from_bits(terms[n - 1].to_bits() / n as i64);
            n += 1;
        }
        terms
    };
    let exponents = x.map(|x| x.clamp(I32F32::ZERO, I32F32::const_from_int(40)) * I32F32::LOG2_E);
    let remainders = exponents.map(|exponent| (exponent.frac() * I32F32::LN_2).to_bits() as u32);
    // `sum` is in [0, 1] and `remainder` in [0, 1), both with 32 fraction bits, so their product fits a `u64`.
    let mut series = [0u64; N];
    for term in RECIPROCAL_FACTORIALS.iter().rev() {
        for (sum, remainder) in series.iter_mut().zip(remainders) {
            *sum = term.to_bits().cast_unsigned() - ((*sum * u64::from(remainder)) >> 32);
        }
    }
    core::array::from_fn(|index| I32F32::from_bits(series[index].cast_signed()) >> exponents[index].to_num::<u32>())
}

/// `1 / (1 + e^−x)` for each `x`.
pub(crate) fn logistic<const N: usize>(x: [I32F32; N]) -> [I32F32; N] {
    let powers = exp_of_negative(x.map(I32F32::saturating_abs));
    core::array::from_fn(|index| {
        let denominator = I32F32::ONE + powers[index];
        let upper_half = I32F32::from_bits((u64::MAX / denominator.to_bits().cast_unsigned()).cast_signed());
        if x[index] < 0 { I32F32::ONE - upper_half } else { upper_half }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_floating_point() {
        for thousandths in 0..70_000 {
            let x = I32F32::from_num(thousandths) / 1000;
            let error = exp_of_negative([x])[0].to_num::<f64>() - (-x.to_num::<f64>()).exp();
            assert!(error.abs() < 2e-9, "x = {x}: error {error}");
        }
    }
}
