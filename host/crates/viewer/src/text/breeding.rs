//! A breeding run as text.

use std::collections::BTreeMap;

use ambler_store::breeding::{BreedingStats, StoredBreeding};

use super::format_count;
use super::table::format_fields;

/// The warning for picks from which no preference model can be learned.
pub const NO_TASTE: &str = "no taste was found: the estimator cannot tell the picks from chance, so it does not judge";

/// The metrics of `run`, one on each line.
pub fn format_breeding_summary(run: &StoredBreeding) -> String {
    format_fields(&list_breeding_fields(run))
}

pub fn list_breeding_fields(run: &StoredBreeding) -> Vec<(&'static str, String)> {
    let stats = BreedingStats::from_run(run);
    let accuracy =
        stats.accuracy.map_or_default(|accuracy| format!("; {:.0}% right on unseen labels", 100.0 * accuracy));
    let mut page_counts = BTreeMap::<_, u64>::new();
    for verdict in run.verdicts.values() {
        *page_counts.entry(if verdict.name.is_empty() { "unnamed" } else { &verdict.name }).or_default() += 1;
    }
    let judges: Vec<_> = page_counts.iter().map(|(name, count)| format!("{count} by {name}")).collect();
    let resets: Vec<_> = stats.resets.iter().map(|generation| format!("generation {generation}")).collect();
    let fields = [
        ("Generations", format!("{} of {}", format_count(stats.generations), format_count(stats.planned_generations))),
        ("Pages", format_count(stats.judged_generations)),
        ("Judged", judges.join(", ")),
        ("Labels", format!("{}, of which {} are picks", format_count(stats.labels), format_count(stats.liked))),
        (
            "Estimator",
            if run.has_failed_to_learn() { NO_TASTE.to_owned() } else { format!("{}{accuracy}", stats.estimator) },
        ),
        (
            "Reset",
            resets.join(", ") + if resets.is_empty() { "" } else { ", whose picks contradicted the earlier ones" },
        ),
        ("Seed", stats.seed.to_string()),
        ("Digest", stats.digest.to_owned()),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}
