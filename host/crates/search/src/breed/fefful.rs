//! The FEFFuL loop: breed a generation, have the person or the estimator judge it, and train on the person's labels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ambler_kernel::Simd;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::candidate::Label;
use super::estimator::{Estimator, compute_p_value};
use super::page::{PageContext, PageGoal};
use super::reproduction::{CROWDING_PENALTY, DomainPopulation, ReproductionContext};
use super::schedule::{QuerySchedule, compute_covariate_shift};
use super::selection::PageSummary;
use super::{Candidate, CreatureGenotype, Evaluate, Selection, ValidationMetrics};
use crate::config::{BreedConfig, Kind, Schedule};
use crate::preference::PreferenceModel;
use crate::random::{Random, StreamId};

/// An estimator that fails validation with this many labels is reported as unable to learn the preference.
const MAX_LABELS_TO_LEARN: usize = 120;
/// That also needs this many labels of each class, and predictions of them that are not significant at this level.
const MIN_LABELS_PER_CLASS: usize = 12;
const NO_PREFERENCE_ALPHA: f64 = 0.05;
/// The same for the cross-validated p-value, which model selection biases downward.
const NO_PREFERENCE_CROSS_VALIDATION_ALPHA: f64 = 0.001;

/// A page contradicts earlier picks only if its fraction of picks is below this multiple of the last page's.
const MAX_PICK_RATIO: f64 = 0.6;

/// An estimator needs rejections to pass its validation, so founders come in after a page with more picks than this.
const MAX_LEARNING_PICK_FRACTION: f64 = 0.7;

/// Who judged a generation.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, strum::EnumString, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Judge {
    /// The labels come from outside, from a person or a program. [`Breeding`] treats both alike.
    #[default]
    Person,
    /// The estimator.
    Estimator,
    /// The minimum criterion alone, as too few candidates passed it to make a page.
    Criterion,
    /// A program that replaces the person. Only stored runs have this value.
    Program,
}

/// A generation that has been judged.
#[derive(Clone, Debug, Default)]
pub struct Generation {
    /// The generation's index, from 0.
    pub number: u64,
    /// Who judged it.
    pub judge: Judge,
    /// The whole population.
    pub candidates: Vec<Arc<Candidate>>,
    /// Each viable candidate's predicted probability before labelling, if the estimator was active.
    pub estimates: Vec<Option<f64>>,
    /// The index in `candidates` of each candidate on the page.
    pub page: Vec<usize>,
    /// The index in `candidates` of each candidate that the judge saw, and whether it was picked.
    pub labels: Vec<(usize, bool)>,
    /// The number of species.
    pub species_count: u64,
    /// The metrics of the training that followed the page.
    pub metrics: Option<ValidationMetrics>,
    /// Whether the page contradicted the earlier labels so much that they were discarded.
    pub has_concept_drift: bool,
}

/// A breeding run in progress. Its next step depends on the settings, this state and the picks alone.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Breeding {
    generation_count: u64,
    population: DomainPopulation,
    /// The latest generation's candidates, and their fitness once it has been judged.
    candidates: Vec<Arc<Candidate>>,
    fitness: Vec<f64>,
    /// The indices of the candidates that await labels.
    page: Vec<u32>,
    buffer: Vec<Label>,
    estimator: Option<(Estimator, ValidationMetrics)>,
    schedule: QuerySchedule,
    /// A hash of every generation so far.
    history_hash: u128,
    last_page: PageSummary,
}

impl Breeding {
    /// Creates a run with no generations. Creatures descend from `founders`, or from random genomes if that is empty.
    pub fn new(kind: Kind, config: &BreedConfig, founders: Vec<CreatureGenotype>) -> Self {
        let (generation_count, candidates, fitness, page, buffer, estimator, schedule, history_hash, last_page) =
            Default::default();
        let population = DomainPopulation::new(kind, config, founders);
        Self {
            generation_count,
            population,
            candidates,
            fitness,
            page,
            buffer,
            estimator,
            schedule,
            history_hash,
            last_page,
        }
    }

    /// The number of judged generations, which is also the index of the current page's generation.
    pub fn generation_count(&self) -> u64 {
        self.generation_count
    }

    /// The candidates that await labels. If there are none, call [`Breeding::step`] next.
    pub fn page(&self) -> Vec<&Arc<Candidate>> {
        self.page.iter().map(|&index| &self.candidates[index as usize]).collect()
    }

    /// Whether the estimator passed its last validation, and so judges the generations between pages.
    pub fn is_estimator_active(&self) -> bool {
        self.schedule.is_active
    }

    /// Whether the picks look random, although there have been enough to learn a preference.
    pub fn has_failed_to_learn(&self, config: &BreedConfig) -> bool {
        let min_labels = if config.schedule.kind == Schedule::Paper { usize::MAX } else { MAX_LABELS_TO_LEARN };
        let pick_count = self.buffer.iter().filter(|label| label.is_liked).count();
        let predictions = self.buffer.iter().filter_map(|label| Some((label.prediction?, label.is_liked)));
        !self.schedule.is_active
            && self.buffer.len() >= min_labels.min(config.schedule.buffer as usize)
            && pick_count.min(self.buffer.len() - pick_count) >= MIN_LABELS_PER_CLASS.min(self.buffer.len() / 10)
            && self.estimator.as_ref().is_none_or(|(_, metrics)| metrics.p_value > NO_PREFERENCE_CROSS_VALIDATION_ALPHA)
            && compute_p_value(predictions) > NO_PREFERENCE_ALPHA
    }

    /// The learned preference. `None` unless the run breeds creatures and its estimator is active.
    pub fn to_preference_model(&self) -> Option<PreferenceModel> {
        match (&self.population, self.active_estimator()) {
            (DomainPopulation::Creatures(..), Some(Estimator::Features(ensemble))) => {
                Some(PreferenceModel(ensemble.clone()))
            }
            _ => None,
        }
    }

    /// A hash of every judged generation, with its picks and its fitness, as 32 hex digits.
    pub fn digest(&self) -> String {
        format!("{:032x}", self.history_hash)
    }

    /// The distance that selection keeps between shapes, or 0 if it does not compare them.
    fn get_min_distance(&self, config: &BreedConfig) -> f64 {
        let is_compared =
            matches!(self.population, DomainPopulation::Designs(_)) && config.schedule.kind == Schedule::Adaptive;
        if is_compared { config.structure.min_difference } else { 0.0 }
    }

    fn active_estimator(&self) -> Option<&Estimator> {
        self.estimator.as_ref().map(|(estimator, _)| estimator).filter(|_| self.schedule.is_active)
    }

    /// Predicts each candidate's probability of being liked, even if the estimator is inactive.
    fn predict_probabilities(&self, simd: Simd) -> Vec<Option<f64>> {
        let all: Vec<_> = self.candidates.iter().map(|candidate| &**candidate).collect();
        self.estimator
            .as_ref()
            .map_or_else(|| vec![None; all.len()], |(estimator, _)| estimator.predict_probabilities(&all, simd))
    }

    /// Breeds the next generation. Returns it if it was judged automatically, or `None` if a [page](Breeding::page)
    /// awaits labels. `force_page` requests a page whenever a candidate is viable. If `evaluate` fails, `self` is
    /// unchanged.
    pub fn step<E>(
        &mut self,
        config: &BreedConfig,
        force_page: bool,
        simd: Simd,
        evaluate: &mut Evaluate<E>,
    ) -> Result<Option<Generation>, E> {
        let (number, is_paper) = (self.generation_count, config.schedule.kind == Schedule::Paper);
        let (min_distance, focus) = (self.get_min_distance(config), self.last_page.focus.map(|index| index as usize));
        let is_exploring = min_distance > 0.0 && self.last_page.is_rejected();
        let lacks_rejections = min_distance > 0.0
            && !self.schedule.is_active
            && self.last_page.compute_pick_fraction() > MAX_LEARNING_PICK_FRACTION;
        let context = ReproductionContext {
            generation: number,
            parents: &self.candidates,
            fitness: &self.fitness,
            estimator: self.active_estimator(),
            needs_immigrants: self.schedule.is_relearning() || is_exploring || lacks_rejections,
            focus,
            min_distance,
        };
        let (population, candidates) = self.population.breed(&context, config, simd, evaluate)?;
        let parents = std::mem::replace(&mut self.candidates, candidates);
        (self.population, self.last_page.focus) = (population, None);

        let predictions = self.predict_probabilities(simd);
        let goal = match focus {
            Some(index) => PageGoal::Vary(&parents[index], &parents),
            None if is_exploring => PageGoal::Explore,
            None => PageGoal::Learn,
        };
        let repeat_count =
            if self.schedule.can_drift() { config.schedule.repeats.min(config.page / 8) as usize } else { 0 };
        let (candidates, buffer, probabilities) = (&self.candidates[..], &self.buffer[..], &predictions[..]);
        let page = PageContext { candidates, probabilities, buffer, config, goal, repeat_count, min_distance }
            .select_page(&mut Random::new([config.seed, number, 0], StreamId::Page));
        let force_page = force_page || focus.is_some();
        let compute_shift = || match self.active_estimator() {
            Some(Estimator::Features(ensemble)) => compute_covariate_shift(ensemble, &self.candidates, &self.buffer),
            _ => 0.0,
        };
        // A nearly empty page wastes the person's time, unless they requested it.
        let min_size = if is_paper || force_page { 1 } else { (config.page / 2).min(config.population / 4) as usize };
        if page.len() >= min_size && (force_page || is_exploring || self.schedule.is_due(number, compute_shift)) {
            self.page = page.into_iter().map(|index| index as u32).collect();
            return Ok(None);
        }

        let estimates = self.filter_if_active(&predictions);
        let with_estimate = |&index: &usize| (index, estimates[index].unwrap_or(0.0));
        let (judge, fitness) = match self.active_estimator() {
            Some(_) if page.is_empty() => (Judge::Criterion, self.get_viabilities()),
            // The paper's estimator replaces the person, so it also scores only one page.
            Some(_) if is_paper => (Judge::Estimator, self.compute_paper_fitness(page.iter().map(with_estimate))),
            Some(_) => (Judge::Estimator, self.compute_adaptive_fitness(&estimates, config)),
            None => (Judge::Criterion, self.get_viabilities()),
        };
        Ok(Some(self.finish_generation(fitness, Generation { judge, estimates, ..self.create_generation() })))
    }

    /// Labels the current page, retrains the estimator and finishes the generation.
    pub fn submit_picks(&mut self, selection: &Selection, config: &BreedConfig, simd: Simd) -> Generation {
        let (number, predictions, is_paper) =
            (self.generation_count, self.predict_probabilities(simd), config.schedule.kind == Schedule::Paper);
        let estimates = self.filter_if_active(&predictions);
        let page: Vec<_> = std::mem::take(&mut self.page).into_iter().map(|index| index as usize).collect();
        let to_label = |(position, &index): (usize, &usize)| {
            let is_liked = selection.picks.contains(&position);
            (is_liked || !selection.unseen.contains(&position)).then_some((index, is_liked))
        };
        let labels: Vec<_> = page.iter().enumerate().filter_map(to_label).collect();
        let summary = PageSummary {
            label_count: labels.len() as u32,
            pick_count: labels.iter().filter(|(_, is_liked)| *is_liked).count() as u32,
            focus: selection.focus.and_then(|position| page.get(position)).map(|&index| index as u32),
        };

        let predicted: Vec<_> =
            labels.iter().filter_map(|&(index, is_liked)| Some((estimates[index]?, is_liked))).collect();
        let last_metrics = self.estimator.as_ref().map(|(_, metrics)| metrics);
        let has_concept_drift = self.schedule.detect_concept_drift(last_metrics, &predicted, config)
            && (config.schedule.repeats == 0 || self.has_retracted_picks(&labels, &summary));
        self.last_page = summary;
        if has_concept_drift {
            (self.buffer, self.estimator) = (Vec::new(), None);
            self.schedule.reset_after_drift();
        }
        let (capacity, mut random) =
            (config.schedule.buffer as usize, Random::new([config.seed, number, 0], StreamId::Buffer));
        for &(index, is_liked) in &labels {
            if self.buffer.len() >= capacity {
                self.buffer.remove(random.draw_index(capacity));
            }
            let prediction = predictions[index].filter(|_| !has_concept_drift);
            self.buffer.push(Label { candidate: self.candidates[index].clone(), is_liked, prediction });
        }

        let previous = self.estimator.as_ref().map(|(estimator, _)| estimator);
        let trained = (!is_paper || self.buffer.len() >= capacity)
            .then(|| Estimator::train(previous, &self.buffer, config, number, simd))
            .flatten();
        let metrics = trained.as_ref().map(|&(_, metrics)| metrics);
        self.estimator = trained.or(self.estimator.take());
        self.schedule.schedule_next_page(number, metrics.as_ref(), &self.buffer, config);

        let fitness = match is_paper {
            true => self.compute_paper_fitness(labels.iter().map(|&(index, is_liked)| (index, is_liked.into()))),
            false => self.compute_adaptive_fitness(&self.predict_probabilities(simd), config),
        };
        let generation = Generation { estimates, page, labels, metrics, has_concept_drift, ..self.create_generation() };
        self.finish_generation(fitness, generation)
    }

    /// Whether `labels` reject most of the earlier picks that they repeat, and have far fewer picks than the last page.
    /// Wrong predictions alone may be the estimator's fault, and a judge who picks a fixed number rejects earlier picks
    /// as the population improves.
    fn has_retracted_picks(&self, labels: &[(usize, bool)], summary: &PageSummary) -> bool {
        let picks = self.buffer.iter().filter(|label| label.is_liked);
        let pick_hashes: BTreeSet<_> = picks.map(|label| label.candidate.phenotype_hash).collect();
        let repeats = labels.iter().filter(|&&(index, _)| pick_hashes.contains(&self.candidates[index].phenotype_hash));
        2 * repeats.clone().filter(|(_, is_liked)| !is_liked).count() > repeats.count()
            && summary.compute_pick_fraction() < MAX_PICK_RATIO * self.last_page.compute_pick_fraction()
    }

    fn filter_if_active(&self, predictions: &[Option<f64>]) -> Vec<Option<f64>> {
        predictions.iter().map(|prediction| prediction.filter(|_| self.schedule.is_active)).collect()
    }

    fn get_viabilities(&self) -> Vec<f64> {
        self.candidates.iter().map(|candidate| candidate.viability).collect()
    }

    /// Each candidate gets the fitness of the `shown` candidate with its phenotype, or else 0. So an elite that is not
    /// shown does not keep an old fitness.
    fn compute_paper_fitness(&self, shown: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let by_hash: BTreeMap<_, _> =
            shown.map(|(index, fitness)| (self.candidates[index].phenotype_hash, fitness)).collect();
        self.candidates.iter().map(|candidate| by_hash.get(&candidate.phenotype_hash).copied().unwrap_or(0.0)).collect()
    }

    /// Each candidate gets its latest label, or else its estimate, or else 0.1 if it is viable and 0 if not. That is
    /// reduced for a duplicate, and for a shape that is near a fitter one.
    fn compute_adaptive_fitness(&self, estimates: &[Option<f64>], config: &BreedConfig) -> Vec<f64> {
        let labels: BTreeMap<_, _> =
            self.buffer.iter().map(|label| (label.candidate.phenotype_hash, f64::from(label.is_liked))).collect();
        let mut material_hashes = BTreeSet::new();
        let compute_fitness = |(candidate, estimate): (&Arc<Candidate>, &Option<f64>)| {
            let fallback = if candidate.is_viable() { 0.1 } else { 0.0 };
            let score = labels.get(&candidate.phenotype_hash).copied().or(*estimate).unwrap_or(fallback);
            if material_hashes.insert(candidate.material_hash) { score } else { score * CROWDING_PENALTY }
        };
        let mut fitness: Vec<_> = self.candidates.iter().zip(estimates).map(compute_fitness).collect();
        let (min_distance, mut kept) = (self.get_min_distance(config), Vec::new());
        let mut ranking: Vec<_> = (0..fitness.len()).filter(|_| min_distance > 0.0).collect();
        ranking.sort_by(|&a, &b| fitness[b].total_cmp(&fitness[a]));
        for index in ranking {
            let shape = self.candidates[index].get_shape(config);
            match shape.is_near_any(kept.iter().copied(), min_distance) {
                true => fitness[index] *= CROWDING_PENALTY,
                false => kept.push(shape),
            }
        }
        fitness
    }

    fn create_generation(&self) -> Generation {
        let (candidates, species_count) = (self.candidates.clone(), self.population.species_count() as u64);
        Generation { number: self.generation_count, candidates, species_count, ..Generation::default() }
    }

    fn finish_generation(&mut self, fitness: Vec<f64>, generation: Generation) -> Generation {
        let ids: Vec<_> = self.candidates.iter().map(|candidate| candidate.artifact.id()).collect();
        let labels: Vec<_> = generation.labels.iter().map(|&(index, is_liked)| (index as u64, is_liked)).collect();
        let record = (self.history_hash, generation.judge, ids, labels, &fitness, generation.metrics);
        self.history_hash = xxh3_128(&postcard::to_vec(&record).expect("serialising plain data cannot fail"));
        (self.fitness, self.generation_count) = (fitness, self.generation_count + 1);
        generation
    }
}
