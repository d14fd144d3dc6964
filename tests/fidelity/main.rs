//! Episodes against Box2D 2.3, with 180 velocity and 60 position iterations as in the paper's simulator.
//!
//! `labelled.jsonl` has solutions from the reference maps of Ambler's runs, each with Box2D's result.

use ambler::evaluate::{CpuEvaluator, Evaluator};
use serde_json::Value;

#[test]
fn episodes_agree_with_box2d() {
    let lines: Vec<_> = include_str!("labelled.jsonl").lines().collect();
    let specs: Vec<_> =
        lines.iter().map(|line| ambler::search::episode::parse_case(line.as_bytes()).unwrap().0).collect();
    let outcomes = CpuEvaluator::default().evaluate(&specs).unwrap();

    let (mut ambler_sum, mut box2d_sum, mut close_count) = (0.0, 0.0, 0);
    for (line, outcome) in lines.iter().zip(&outcomes) {
        let label = &serde_json::from_str::<Value>(line).unwrap()["box2d"];
        assert_eq!(label["modules"], outcome.modules, "{line:.90}");
        let (actual, expected) = (f64::from(outcome.fitness), label["fitness"].as_f64().unwrap());
        (ambler_sum, box2d_sum) = (ambler_sum + actual, box2d_sum + expected);
        close_count += usize::from((actual - expected).abs() <= f64::max(2.0, 0.1 * expected));
    }
    assert!(
        (ambler_sum / box2d_sum - 1.0).abs() <= 0.04,
        "the mean fitness is {} times Box2D's",
        ambler_sum / box2d_sum
    );
    assert!(
        close_count * 100 >= 77 * lines.len(),
        "only {close_count} of {} fitnesses are within 10% of Box2D's",
        lines.len()
    );
}
