//! Active learning: the candidates for which to request labels.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Candidate;
use super::candidate::Label;
use crate::config::{BreedConfig, Schedule};
use crate::random::Random;

/// What a page is for.
#[derive(Clone, Copy)]
pub(super) enum PageGoal<'a> {
    /// Labels that improve the estimator.
    Learn,
    /// Shapes that are far from all the rejected ones.
    Explore,
    /// Variations of one candidate, which are the candidates that the previous generation did not have.
    Vary(&'a Candidate, &'a [Arc<Candidate>]),
}

/// The inputs for selecting a page.
pub(super) struct PageContext<'a> {
    pub candidates: &'a [Arc<Candidate>],
    pub probabilities: &'a [Option<f64>],
    pub buffer: &'a [Label],
    pub config: &'a BreedConfig,
    pub goal: PageGoal<'a>,
    /// The number of earlier picks to show again.
    pub repeat_count: usize,
    /// The distance between shapes that the page keeps if it can.
    pub min_distance: f64,
}

impl PageContext<'_> {
    /// Selects the indices of a page's candidates, in random order. They are viable, and have distinct phenotypes. The
    /// paper's schedule samples uniformly.
    pub fn select_page(&self, random: &mut Random) -> Vec<usize> {
        let mut seen = match self.goal {
            PageGoal::Vary(_, parents) => parents.iter().map(|parent| parent.phenotype_hash).collect(),
            _ => BTreeSet::new(),
        };
        let mut pool: Vec<_> = (0..self.candidates.len())
            .filter(|&index| self.candidates[index].is_viable() && seen.insert(self.candidates[index].phenotype_hash))
            .collect();
        random.shuffle(&mut pool);
        match self.goal {
            PageGoal::Learn if self.config.schedule.kind == Schedule::Paper => {}
            PageGoal::Learn => self.sort_by_information(&mut pool),
            PageGoal::Explore => self.sort_by_novelty(&mut pool),
            PageGoal::Vary(focus, _) => {
                pool.sort_by(|&a, &b| self.compute_distance(a, focus).total_cmp(&self.compute_distance(b, focus)));
                self.defer_similar(&mut pool, 0, self.min_distance / 2.0);
            }
        }
        pool.truncate(self.config.page as usize);
        random.shuffle(&mut pool);
        pool
    }

    fn compute_distance(&self, index: usize, other: &Candidate) -> f64 {
        self.candidates[index].get_shape(self.config).compute_distance(other.get_shape(self.config))
    }

    /// Prefers unlabelled candidates, apart from the repeats. A sixth of the page is random. A third has the highest
    /// predictions, so that the person sees progress and can contradict it. The rest has the most uncertain ones.
    fn sort_by_information(&self, pool: &mut [usize]) {
        let size = self.config.page as usize;
        let get_hashes = |is_included: fn(&&Label) -> bool| -> BTreeSet<_> {
            self.buffer.iter().filter(is_included).map(|label| label.candidate.canonical_hash).collect()
        };
        let (labelled, rejected) = (get_hashes(|_| true), get_hashes(|label| !label.is_liked));
        let is_labelled = |index: usize| labelled.contains(&self.candidates[index].canonical_hash);
        let mut start = 0;
        for position in 0..pool.len() {
            let is_pick =
                is_labelled(pool[position]) && !rejected.contains(&self.candidates[pool[position]].canonical_hash);
            if is_pick && start < self.repeat_count {
                pool.swap(start, position);
                start += 1;
            }
        }
        let [unranked, best, uncertain]: [fn(f64) -> f64; 3] =
            [|_| 0.0, |probability| -probability, |probability| (probability - 0.5).abs()];
        for (count, rank) in [(size / 6, unranked), (size / 3, best), (size, uncertain)] {
            let rank = |index: usize| self.probabilities[index].map_or(0.0, rank);
            pool[start..].sort_by(|&a, &b| is_labelled(a).cmp(&is_labelled(b)).then(rank(a).total_cmp(&rank(b))));
            let unlabelled_end = start + pool[start..].partition_point(|&index| !is_labelled(index));
            self.defer_similar(&mut pool[..unlabelled_end], start, self.min_distance);
            start = (start + count).min(pool.len());
        }
    }

    /// Fills the page from `start` on with the first candidates that keep `min_distance` from all before them.
    fn defer_similar(&self, pool: &mut [usize], start: usize, min_distance: f64) {
        let mut count = start;
        for position in start..pool.len() {
            let is_distinct =
                |&other: &usize| self.compute_distance(pool[position], &self.candidates[other]) >= min_distance;
            if min_distance > 0.0 && count < self.config.page as usize && pool[..count].iter().all(is_distinct) {
                pool[count..=position].rotate_right(1);
                count += 1;
            }
        }
    }

    /// Farthest-point sampling: each candidate is the farthest from the rejected ones and from those before it.
    fn sort_by_novelty(&self, pool: &mut [usize]) {
        let rejected = self.buffer.iter().filter(|label| !label.is_liked);
        let compute_novelty = |index: usize| {
            rejected.clone().map(|label| self.compute_distance(index, &label.candidate)).fold(1.0, f64::min)
        };
        let mut novelties: Vec<_> = (0..self.candidates.len()).map(compute_novelty).collect();
        for start in 0..pool.len().min(self.config.page as usize) {
            pool[start..].sort_by(|&a, &b| novelties[b].total_cmp(&novelties[a]));
            for &index in &pool[start..] {
                novelties[index] = novelties[index].min(self.compute_distance(index, &self.candidates[pool[start]]));
            }
        }
    }
}
