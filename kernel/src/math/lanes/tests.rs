//! Compares every SIMD level with the scalar implementation, on values of all magnitudes and on rounding ties.

use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use super::{Lanes, Mask, Simd, SimdTask};

struct AgreesWithScalar;

/// Values of random magnitude, often with their low bits cleared so that products end on a rounding tie.
fn random_lanes<L: Lanes>(rng: &mut ChaCha8Rng) -> L {
    let mut lanes = L::splat(0);
    for lane in lanes.as_mut_slice() {
        let cleared_bits = rng.next_u32() % 16;
        *lane = ((rng.next_u32() as i32 >> (rng.next_u32() % 31)) >> cleared_bits << cleared_bits).max(-i32::MAX);
    }
    lanes
}

fn apply_operations<L: Lanes>(a: L, b: L, c: L, shift: u32) -> [L; 15] {
    let (limit, one) = (1 << 30, L::splat(1));
    let sum = L::sub_wide(L::add_wide(a.mul_wide(b.shr(1)), c.mul_wide(c.shr(1))), a.mul_wide(one));
    let mask = (a.simd_lt(b) & !b.simd_eq(c)) | c.simd_lt(a);
    [
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a.wrapping_shl(shift),
        a.shr(shift),
        a.and(b).or(c),
        a.simd_min(b),
        a.simd_max(b),
        a.abs(),
        L::narrow(a.mul_wide(b), 32),
        L::select(mask, a, b),
        L::select(L::Mask::from_bits(mask.bits()), b, c),
        L::narrow(a.mul_wide(b.shr(31 - shift + 1)), shift),
        L::narrow_saturating(sum, shift).clamp_abs(L::splat(limit >> (shift % 8))),
        a.divide(shift.min(22), b.abs().simd_max(one), limit),
        a.shr(7).hypot(b.shr(7)),
    ]
}

impl SimdTask for AgreesWithScalar {
    fn run<L: Lanes>(self) {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for iteration in 0..20_000 {
            let [a, b, c] = [(); 3].map(|()| random_lanes::<L>(&mut rng));
            let shift = 2 + iteration % 30;
            let results = apply_operations(a, b, c, shift);
            for lane in 0..L::COUNT {
                assert_eq!(a.permute(b).as_slice()[lane], a.as_slice()[b.as_slice()[lane] as usize % L::COUNT]);
                let [x, y, z] = [a, b, c].map(|lanes| lanes.as_slice()[lane]);
                let actual = results.map(|lanes| lanes.as_slice()[lane]);
                assert_eq!(actual, apply_operations(x, y, z, shift), "{} lanes: {x} {y} {z} {shift}", L::COUNT);
            }
        }
    }
}

#[test]
fn every_simd_level_matches_scalar() {
    Simd::available().for_each(|level| level.run(AgreesWithScalar));
}

#[test]
fn narrow_rounds_to_nearest_and_rescale_is_symmetric() {
    assert_eq!([3, 5, 11, 13, -3, -5, -11, -13].map(|eighths| i32::narrow(eighths, 3)), [0, 1, 1, 2, 0, -1, -1, -2]);
    let rescaled = |eighths| crate::math::fixed_point::Fx::<i32, 3>(eighths).rescale::<0>().0;
    assert_eq!([3, 4, 12, 13, -3, -4, -12, -13].map(rescaled), [0, 1, 2, 2, 0, -1, -2, -2]);
}
