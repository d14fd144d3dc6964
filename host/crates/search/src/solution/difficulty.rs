//! The paper's estimate of how hard a terrain is.

use ambler_kernel::{Real, Terrain};

/// The step sizes that separate the classes of steepness, in millimetres.
const CLASS_THRESHOLDS_MM: [i64; 3] = [24, 240, 2400];

/// The paper's Table 2. Rows are hills of 1–3, 4–8 and more steps, and columns go from the steepest
/// fall to the steepest rise.
const HILL_VALUES: [[i32; 7]; 3] = [[-3, -2, -1, 0, 2, 4, 6], [-4, -3, -2, 0, 4, 6, 8], [-5, -4, -3, 0, 6, 8, 10]];

/// The sum of the scores of the hills of `terrain`. A hill is a maximal sequence of consecutive segments in one slope class.
pub fn compute_difficulty(terrain: &Terrain) -> i32 {
    let classes: Vec<usize> =
        terrain.heights().array_windows().map(|[before, after]| classify_step(after - before)).collect();
    let value = |hill: &[usize]| HILL_VALUES[usize::from(hill.len() > 3) + usize::from(hill.len() > 8)][hill[0]];
    classes.chunk_by(PartialEq::eq).map(value).sum()
}

fn classify_step(step: Real) -> usize {
    let size = i64::from(step.to_bits().abs()) * 1000;
    let steepness = CLASS_THRESHOLDS_MM.iter().filter(|&&threshold| size > threshold << Real::FRAC_NBITS).count();
    if step < 0 { 3 - steepness } else { 3 + steepness }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_for_hills(hills: &[(usize, f64)]) -> i32 {
        let mut heights = vec![12.0];
        for &(length, step) in hills {
            (0..length).for_each(|_| heights.push(heights[heights.len() - 1] + step));
        }
        heights.resize(200, heights[heights.len() - 1]);
        compute_difficulty(&Terrain::new(&heights.into_iter().map(Real::from_num).collect::<Vec<_>>()).unwrap())
    }

    #[test]
    fn hills_are_valued_by_length_and_steepness() {
        assert_eq!(compute_for_hills(&[(150, 0.0239)]), 0);
        assert_eq!([3, 4, 8, 9].map(|length| compute_for_hills(&[(length, 0.0241)])), [2, 4, 4, 6]);
        assert_eq!([3, 4, 8, 9].map(|length| compute_for_hills(&[(length, -0.25)])), [-2, -3, -3, -4]);
        assert_eq!(
            compute_for_hills(&[(2, 2.5), (5, 0.3), (1, 0.0), (5, 0.3), (4, -2.5), (20, -0.1)]),
            6 + 6 + 6 - 4 - 3
        );
    }
}
