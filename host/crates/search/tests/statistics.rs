//! Compares the statistics with SciPy's and NumPy's results, and with direct counts.

use ambler_search::statistics::{holm, mann_whitney, quantile};

/// Random samples, with `scipy.stats.mannwhitneyu` and `numpy.percentile` at their defaults.
#[derive(serde::Deserialize)]
struct Reference {
    first: Vec<f64>,
    second: Vec<f64>,
    u: f64,
    p: Option<f64>,
    quartiles: [f64; 3],
}

#[test]
fn mann_whitney_and_quartiles_match_scipy() {
    for line in include_str!("scipy.jsonl").lines() {
        let Reference { first, second, u, p, quartiles } = serde_json::from_str(line).unwrap();
        let test = mann_whitney(&first, &second).unwrap();
        assert!(test.u == u && (test.p / p.unwrap_or(1.0) - 1.0).abs() < 1e-9, "{test:?} for {line}");
        assert_eq!(mann_whitney(&second, &first).unwrap().p, test.p);

        let wins = first.iter().flat_map(|a| second.iter().map(move |b| f64::from(a > b) + f64::from(a == b) / 2.0));
        assert_eq!(test.effect, wins.sum::<f64>() / (first.len() * second.len()) as f64);
        for (q, expected) in [0.25, 0.5, 0.75].into_iter().zip(quartiles) {
            assert!((quantile(&first, q).unwrap() - expected).abs() < 1e-12);
        }
    }
    assert_eq!((mann_whitney(&[], &[1.0]), quantile(&[], 0.5)), (None, None));
}

#[test]
fn holm_correction_is_monotone_and_capped() {
    // In ascending order: 5 × 1/128, 4 × 1/32, 3 × 5/128 (raised to the previous value), 2 × 5/8 and 3/4 (both become
    // 1).
    let corrected = holm(&[0.625, 0.03125, 0.0078125, 0.75, 0.0390625]);
    assert_eq!(corrected, [1.0, 0.125, 0.0390625, 1.0, 0.125]);
}
