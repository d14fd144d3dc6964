//! The metrics of a breeding run.

use ambler_search::config::Kind;
use serde::Serialize;

use super::StoredBreeding;

/// The metrics of a breeding run.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "the fields are the keys of the status, which the user docs define")]
pub struct BreedingStats<'a> {
    pub kind: Kind,
    pub generations: u64,
    pub planned_generations: u64,
    pub judged_generations: u64,
    pub labels: u64,
    pub liked: u64,
    pub estimator: &'a str,
    pub estimator_active: bool,
    pub accuracy: Option<f64>,
    pub resets: Vec<u64>,
    pub seed: u64,
    pub digest: &'a str,
    pub physics_version: u32,
    pub breeding_version: u32,
}

impl<'a> BreedingStats<'a> {
    /// Computes the metrics from the stored rows.
    pub fn from_run(StoredBreeding { header, generations, estimator, digest, .. }: &'a StoredBreeding) -> Self {
        let resets: Vec<_> = generations.iter().filter(|row| row.changed_mind).map(|row| row.generation).collect();
        let since_reset = &generations[resets.last().map_or(0, |&generation| generation as usize)..];
        Self {
            kind: header.kind,
            generations: generations.len() as u64,
            planned_generations: header.config.generations,
            judged_generations: generations.iter().filter(|row| row.shown > 0).count() as u64,
            labels: generations.iter().map(|row| row.shown).sum(),
            liked: generations.iter().map(|row| row.liked).sum(),
            estimator,
            estimator_active: estimator == "active",
            accuracy: since_reset.iter().rev().find_map(|row| row.test_accuracy),
            resets,
            seed: header.config.seed,
            digest,
            physics_version: header.versions[0],
            breeding_version: header.versions[1],
        }
    }
}
