//! A Gaussian process that predicts each candidate's fitness on the new terrain from its scores on the probes.

/// The variance of the observation noise. The prior variance is about 3.
const NOISE_VARIANCE: f64 = 0.2;
/// The mean squared difference between two feature vectors at which the RBF kernel falls to 1/e.
const LENGTH_SCALE_SQUARED: f64 = 3.0;
/// The weight of the posterior standard deviation in the upper confidence bound.
const UCB_KAPPA: f64 = 1.5;

#[derive(Clone, Debug)]
pub(super) struct GaussianProcess {
    /// For each candidate, its standard score on each probe.
    features: Vec<Vec<f64>>,
    /// The mean of each candidate's features.
    prior_means: Vec<f64>,
    variances: Vec<f64>,
    observations: Vec<Observation>,
}

#[derive(Clone, Debug)]
struct Observation {
    candidate: usize,
    fitness: f64,
    /// `pivot` is the diagonal entry, and `column` the column, that this observation adds to the Cholesky factor of the
    /// covariance matrix. `column` has an entry for every candidate.
    pivot: f64,
    column: Vec<f64>,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// Z-scores. `epsilon` is added to the standard deviation, so that negligible differences are not amplified.
fn standardise(values: &[f64], epsilon: f64) -> Vec<f64> {
    let centre = mean(values.iter().copied());
    let deviation = libm::sqrt(mean(values.iter().map(|value| (value - centre) * (value - centre))));
    values.iter().map(|value| (value - centre) / (deviation + epsilon)).collect()
}

/// The sum of an RBF kernel for similar creatures, a linear one for shared strengths, and a constant for the terrain's
/// difficulty.
fn covariance(one: &[f64], other: &[f64]) -> f64 {
    let pairs = || one.iter().zip(other);
    let rbf = libm::exp(-mean(pairs().map(|(a, b)| (a - b) * (a - b))) / LENGTH_SCALE_SQUARED);
    rbf + mean(pairs().map(|(a, b)| a * b)) + 1.0
}

impl GaussianProcess {
    /// `scores` has the fitness of all the `candidate_count` on one probe, then on the next.
    pub fn new(scores: &[f64], candidate_count: usize) -> Self {
        let probes: Vec<_> = scores.chunks(candidate_count.max(1)).map(|probe| standardise(probe, 5.0)).collect();
        let features: Vec<Vec<f64>> =
            (0..candidate_count).map(|index| probes.iter().map(|probe| probe[index]).collect()).collect();
        Self {
            prior_means: features.iter().map(|vector| mean(vector.iter().copied())).collect(),
            variances: features.iter().map(|vector| covariance(vector, vector)).collect(),
            features,
            observations: Vec::new(),
        }
    }

    /// The unobserved candidate with the highest upper confidence bound. The first has the highest prior mean.
    pub fn argmax_ucb(&self) -> Option<usize> {
        let targets = standardise(&self.observations.iter().map(|trial| trial.fitness).collect::<Vec<_>>(), 1.0);
        let offset = mean(self.observations.iter().map(|trial| self.prior_means[trial.candidate]));
        let mut posterior = self.prior_means.clone();
        for (Observation { candidate, pivot, column, .. }, target) in self.observations.iter().zip(targets) {
            let residual = (offset + target - posterior[*candidate]) / pivot;
            posterior.iter_mut().zip(column).for_each(|(posterior, entry)| *posterior += residual * entry);
        }
        let kappa = if self.observations.is_empty() { 0.0 } else { UCB_KAPPA };
        let bound = |(posterior, variance): (&f64, &f64)| Some(posterior + kappa * libm::sqrt(variance.max(0.0)));
        let mut bounds: Vec<_> = posterior.iter().zip(&self.variances).map(bound).collect();
        self.observations.iter().for_each(|trial| bounds[trial.candidate] = None);
        let untried = bounds.into_iter().enumerate().filter_map(|(candidate, bound)| Some((candidate, bound?)));
        untried.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(candidate, _)| candidate)
    }

    pub fn observe(&mut self, candidate: usize, fitness: f64) {
        let pivot = libm::sqrt(self.variances[candidate] + NOISE_VARIANCE);
        let compute_entry = |other: usize| {
            let explained: f64 =
                self.observations.iter().map(|trial| trial.column[candidate] * trial.column[other]).sum();
            (covariance(&self.features[candidate], &self.features[other]) - explained) / pivot
        };
        let column: Vec<_> = (0..self.features.len()).map(compute_entry).collect();
        self.variances.iter_mut().zip(&column).for_each(|(variance, entry)| *variance -= entry * entry);
        self.observations.push(Observation { candidate, fitness, pivot, column });
    }
}

#[cfg(test)]
mod tests {
    use ambler_search::Random;

    use super::*;

    /// Fitness rises with one probe's score and falls with another's, so the prior mean does not predict the optimum.
    #[test]
    fn ucb_finds_the_best_of_400_candidates_in_20_trials() {
        let mut success_count = 0;
        for seed in 0..20 {
            let mut random = Random::new([seed, 1, 0], ambler_search::StreamId::Child);
            let scores: Vec<f64> = (0..6 * 400).map(|_| 100.0 + random.draw_normal(30.0)).collect();
            let true_fitness = |candidate: usize| 100.0 + scores[candidate] - scores[400 + candidate];
            let mut model = GaussianProcess::new(&scores, 400);
            for _ in 0..20 {
                let chosen = model.argmax_ucb().unwrap();
                model.observe(chosen, true_fitness(chosen));
            }
            let best = (0..400).map(true_fitness).fold(0.0, f64::max);
            success_count += usize::from(model.observations.iter().any(|trial| trial.fitness == best));
        }
        assert!(success_count >= 17, "found the optimum for {success_count} of 20 seeds; random choice would for 1");
    }

    #[test]
    fn identical_candidates_are_each_selected_once() {
        let mut model = GaussianProcess::new(&[7.0; 10], 5);
        let mut tried: Vec<_> =
            std::iter::from_fn(|| model.argmax_ucb().inspect(|&chosen| model.observe(chosen, 7.0))).collect();
        tried.sort_unstable();
        assert_eq!(tried, [0, 1, 2, 3, 4]);
    }
}
