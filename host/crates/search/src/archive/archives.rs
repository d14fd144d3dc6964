//! The map and the result archives, which every algorithm fills.

use std::sync::Arc;

use ambler_kernel::Real;
use ambler_kernel::episode::COURSE_UNITS;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Cell, EncoderUpdate, GridArchive, Insertion, Iteration, ProximityArchive, SearchInit, SearchStats};
use crate::config::{Config, GroundExtent};
use crate::encoder::DescriptorEncoder;
use crate::solution::{EvaluatedSolution, compute_static_measures};

/// The map of elites, and the result archives that record every evaluated solution beside it.
#[derive(Clone, Debug)]
pub struct Archives {
    /// The elites, from which MAP-Elites selects parents.
    pub map: GridArchive,
    /// A finer map of height and steepness, which ranks by fitness and has no threshold.
    pub reference: GridArchive,
    /// Distinct terrains on which a creature moved at all.
    pub found: ProximityArchive,
    /// Distinct terrains that a creature crossed.
    pub solved: ProximityArchive,
    /// The run's inputs other than its settings.
    pub init: Arc<SearchInit>,
    pub(crate) encoder: Option<DescriptorEncoder>,
    stats: SearchStats,
    /// A rolling hash of every iteration so far.
    pub(crate) history_hash: u128,
}

impl Archives {
    pub(crate) fn new(config: &Config, init: Arc<SearchInit>) -> Self {
        let records = &config.records;
        let max_solved_fitness = match config.ground {
            GroundExtent::Crossed => COURSE_UNITS - Real::DELTA,
            GroundExtent::Whole => COURSE_UNITS,
        };
        Self {
            map: GridArchive::new(config.get_bin_counts(), |solution| solution.objective),
            reference: GridArchive::new_square(records.reference_bins as u32),
            found: ProximityArchive::new(records.found_fitness, records.found_distance),
            solved: ProximityArchive::new(
                records.solved_fitness.min(max_solved_fitness.into()),
                records.solved_distance,
            ),
            history_hash: init.compute_hash(),
            init,
            encoder: None,
            stats: SearchStats::default(),
        }
    }

    /// The metrics after the last iteration.
    pub fn stats(&self) -> &SearchStats {
        &self.stats
    }

    /// Whether `solution` beats the elite of `cell` or, in an empty cell after the first iteration, the threshold.
    pub(crate) fn would_improve(&self, cell: Cell, solution: &EvaluatedSolution, config: &Config) -> bool {
        self.map.get_add_status(cell, solution, self.get_threshold(config)) != super::AddStatus::Rejected
    }

    pub(crate) fn get_threshold(&self, config: &Config) -> Option<f64> {
        (self.stats.iterations > 0).then_some(config.archive.threshold)
    }

    /// Adds `solutions` in order to the result archives, and to the map if `is_accepted` is true for their index.
    pub(crate) fn add_batch(
        &mut self,
        solutions: &[Arc<EvaluatedSolution>],
        cells: &[Cell],
        config: &Config,
        is_accepted: impl Fn(&Self, usize) -> bool,
    ) -> Vec<Insertion> {
        let mut insertions = Vec::new();
        for (index, (solution, &cell)) in solutions.iter().zip(cells).enumerate() {
            if is_accepted(self, index) {
                self.map.insert(cell, solution);
                insertions.push(Insertion { cell, solution: solution.clone() });
            }
            let measures = compute_static_measures(solution.ground.stats, config.archive.steepness_scale);
            self.reference.add(self.reference.find_cell(measures), solution, None);
        }
        rayon::join(|| self.found.add_batch(solutions), || self.solved.add_batch(solutions));
        insertions
    }

    pub(crate) fn finish_iteration(
        &mut self,
        config: &Config,
        evaluation_count: u64,
        insertions: Vec<Insertion>,
        encoder_updates: Vec<EncoderUpdate>,
    ) -> Iteration {
        let num_elites = self.map.elites().len() as u64;
        let scores = || self.map.elites().map(|(_, elite)| elite.get_score(config));
        let qd_score = match config.reports_objective() {
            true => scores().fold(0.0, |sum, score| (sum + score).clamp(f64::MIN, f64::MAX)),
            false => self.map.qd_score(),
        };
        let stats = SearchStats {
            iterations: self.stats.iterations + 1,
            evaluations: self.stats.evaluations + evaluation_count,
            num_elites,
            coverage: self.map.coverage(),
            qd_score,
            obj_max: scores().reduce(f64::max).unwrap_or_default(),
            obj_mean: qd_score / num_elites.max(1) as f64 + 0.0,
            reference_coverage: self.reference.coverage(),
            reference_qd_score: self.reference.qd_score(),
            found: self.found.solutions().len() as u64,
            solved: self.solved.solutions().len() as u64,
        };
        let iteration = Iteration { insertions, encoder_updates, stats };
        self.record_iteration(&iteration);
        iteration
    }

    /// Adds an iteration to the history hash, and adopts its metrics and its encoder.
    pub(crate) fn record_iteration(&mut self, Iteration { insertions, encoder_updates, stats }: &Iteration) {
        let mut hash = Xxh3Default::new();
        hash.update(&self.history_hash.to_le_bytes());
        hash.update(&postcard::to_vec(stats).expect("metrics are plain numbers"));
        insertions.iter().for_each(|Insertion { cell, solution }| hash_elite(&mut hash, *cell, solution));
        for EncoderUpdate { after_iteration, terrain_count, loss, encoder, map } in encoder_updates {
            hash.update([*after_iteration, *terrain_count, loss.to_bits()].map(u64::to_le_bytes).as_flattened());
            hash_encoder(&mut hash, encoder);
            map.iter().for_each(|Insertion { cell, solution }| hash_elite(&mut hash, *cell, solution));
            self.encoder = Some(encoder.clone());
        }
        (self.history_hash, self.stats) = (hash.digest128(), *stats);
    }

    /// The first of the elites with the best [rank](EvaluatedSolution::compare_rank).
    pub fn find_best_elite(&self, config: &Config) -> Option<(Cell, &Arc<EvaluatedSolution>)> {
        self.map.elites().min_by(|(_, a), (_, b)| a.compare_rank(b, config))
    }

    /// A hash of `salt` and of all but the history and the result archives, as 32 hex digits.
    pub fn compute_map_checksum(&self, salt: &str) -> String {
        let mut hash = Xxh3Default::new();
        hash.update(&postcard::to_vec(&(salt, self.init.compute_hash(), self.stats)).expect("these are plain values"));
        self.init.preference.as_ref().inspect(|model| hash.update(&model.to_bytes()));
        self.encoder.as_ref().inspect(|encoder| hash_encoder(&mut hash, encoder));
        for (cell, solution) in self.map.elites() {
            hash_elite(&mut hash, cell, solution);
            hash.update(&solution.founder.unwrap_or(0).to_le_bytes());
        }
        format!("{:032x}", hash.digest128())
    }

    pub(crate) fn hash_into(&self, hash: &mut Xxh3Default) {
        hash.update(&self.history_hash.to_le_bytes());
        self.init.preference.as_ref().inspect(|model| hash.update(&model.to_bytes()));
        for grid in [&self.map, &self.reference] {
            hash.update(&(grid.elites().len() as u64).to_le_bytes());
            grid.elites().for_each(|(cell, solution)| hash_elite(hash, cell, solution));
        }
        for list in [&self.found, &self.solved] {
            hash.update(&(list.solutions().len() as u64).to_le_bytes());
            list.solutions().iter().for_each(|solution| solution.hash_into(hash));
        }
    }
}

fn hash_encoder(hash: &mut Xxh3Default, encoder: &DescriptorEncoder) {
    hash.update(encoder.autoencoder.network().0);
    hash.update(&encoder.encode_projection().unwrap_or_default());
}

fn hash_elite(hash: &mut Xxh3Default, cell: Cell, solution: &EvaluatedSolution) {
    cell.iter().for_each(|bin| hash.update(&bin.to_le_bytes()));
    solution.hash_into(hash);
}
