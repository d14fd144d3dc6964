//! Regression tests with the best cases that `evolve.rs` found against this solver and earlier ones. Some exploited
//! flaws of the earlier solvers.

mod metrics;

use metrics::{ExploitMetrics, POINT_SPACING};

#[test]
fn adversarial_cases_stay_within_physical_limits() {
    let mut attacks = std::collections::BTreeSet::new();
    for (index, line) in include_str!("regressions.jsonl").lines().enumerate() {
        let metrics = ExploitMetrics::measure(&ambler::search::episode::parse_case(line.as_bytes()).unwrap().0);
        let attack = serde_json::from_str::<serde_json::Value>(line).unwrap()["attack"].as_str().unwrap().to_owned();
        // In Box2D these creatures reach at most 5.4 m/s and 1.9 m. 1 J/kg corresponds to a lift of 10 cm.
        assert!(
            metrics.speed < 7.0 && metrics.jump < 3.0 && metrics.energy < 0.3 && metrics.depth < 0.3,
            "line {}: {metrics:?}",
            index + 1
        );
        if matches!(&*attack, "wall" | "spike") {
            assert!(
                metrics.get_score(&attack) < 29.0 * POINT_SPACING,
                "line {}: a module tunnelled into the wall",
                index + 1
            );
        }
        attacks.insert(attack);
    }
    assert_eq!(attacks.len(), 6);
}
