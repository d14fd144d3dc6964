//! Quantiles and rank tests, with the conventions of NumPy and SciPy.

/// The Mann–Whitney p-value is exact if the smaller sample has at most this size and there are no ties.
const MAX_EXACT_SAMPLE_SIZE: usize = 8;

/// The `q`-quantile of `sample`, by linear interpolation. `None` for an empty sample.
pub fn quantile(sample: &[f64], q: f64) -> Option<f64> {
    let mut sorted = sample.to_vec();
    sorted.sort_by(f64::total_cmp);
    let position = q.clamp(0.0, 1.0) * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    Some(below + (above - below) * position.fract())
}

/// A two-sided Mann–Whitney test.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct MannWhitney {
    /// The number of pairs in which the first sample's value is greater. A tie counts as 0.5.
    pub u: f64,
    /// Vargha and Delaney's A: `u` divided by the number of pairs. No difference gives 0.5.
    pub effect: f64,
    /// The p-value under the null hypothesis that both samples have the same distribution.
    pub p: f64,
}

/// `None` if a sample is empty. Large or tied samples get the normal approximation, corrected for ties and continuity.
pub fn mann_whitney(first: &[f64], second: &[f64]) -> Option<MannWhitney> {
    let (min_size, max_size) = (first.len().min(second.len()), first.len().max(second.len()));
    if min_size == 0 {
        return None;
    }
    let mut pooled: Vec<_> =
        first.iter().map(|&value| (value, true)).chain(second.iter().map(|&value| (value, false))).collect();
    pooled.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut u, mut second_count_below, mut tie_correction) = (0.0, 0.0, 0.0);
    for tie_group in pooled.chunk_by(|a, b| a.0 == b.0) {
        let (count, first_count) =
            (tie_group.len() as f64, tie_group.iter().filter(|(_, is_first)| *is_first).count() as f64);
        u += first_count * (second_count_below + (count - first_count) / 2.0);
        second_count_below += count - first_count;
        tie_correction += count * count * count - count;
    }

    let (pair_count, total) = (min_size as f64 * max_size as f64, pooled.len() as f64);
    let min_u = u.min(pair_count - u);
    let p = if min_size <= MAX_EXACT_SAMPLE_SIZE && tie_correction == 0.0 {
        2.0 * compute_u_cdf(min_u as usize, min_size, max_size)
    } else {
        let variance = pair_count / 12.0 * (total + 1.0 - tie_correction / (total * (total - 1.0)));
        libm::erfc((pair_count / 2.0 - min_u - 0.5) / libm::sqrt(2.0 * variance))
    };
    Some(MannWhitney { u, effect: u / pair_count, p: p.min(1.0) })
}

/// P(U ≤ `u`). The frequencies of U are the coefficients of Π (1 − q^(max_size + i)) / (1 − q^i), for i in
/// `1..=min_size`.
fn compute_u_cdf(u: usize, min_size: usize, max_size: usize) -> f64 {
    let (mut counts, mut arrangements) = (vec![0i128; u + 1], 1.0);
    counts[0] = 1;
    for i in 1..=min_size {
        (max_size + i..=u).rev().for_each(|power| counts[power] -= counts[power - max_size - i]);
        (i..=u).for_each(|power| counts[power] += counts[power - i]);
        arrangements *= (max_size + i) as f64 / i as f64;
    }
    counts.iter().map(|&count| count as f64).sum::<f64>() / arrangements
}

/// Adjusts `p_values` for multiple comparisons by the Holm–Bonferroni method.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut corrected, mut running_max) = (p_values.to_vec(), 0.0f64);
    for (rank, index) in order.into_iter().enumerate() {
        running_max = running_max.max(p_values[index] * (p_values.len() - rank) as f64);
        corrected[index] = running_max.min(1.0);
    }
    corrected
}
