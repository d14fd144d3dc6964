//! The statistics that compare a study's variants.

use ambler_search::statistics::{MannWhitney, holm, mann_whitney, quantile};
use serde::Serialize;

use super::{METRICS, Metric, RunResults, StudyRun, StudyStatus, Variant};

/// The distribution of one metric over one variant's finished runs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FiveNumberSummary {
    /// The metric's key.
    pub measure: &'static str,
    /// The variant's name.
    pub variant: String,
    /// The sample size.
    pub runs: usize,
    /// The minimum.
    pub min: f64,
    /// The lower quartile.
    pub q1: f64,
    /// The median.
    pub median: f64,
    /// The upper quartile.
    pub q3: f64,
    /// The maximum.
    pub max: f64,
}

/// A Mann–Whitney U test of one metric between two variants.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Test {
    /// The metric's key.
    pub measure: &'static str,
    /// The name of one variant. An effect above 0.5 means that its values tend to be the greater.
    pub first: String,
    /// The name of the other variant.
    pub second: String,
    /// The uncorrected test result.
    #[serde(flatten)]
    pub result: MannWhitney,
    /// The p-value after Holm's correction for all tests of the study.
    pub p_holm: f64,
}

/// A metric that is not compared between two variants.
#[derive(Clone, Debug, Serialize)]
pub struct OmittedTest {
    /// The metric's key.
    pub measure: &'static str,
    /// The name of one variant.
    pub first: String,
    /// The name of the other variant.
    pub second: String,
    /// A setting that defines the metric and differs between the variants, or `None` if their runs are identical.
    pub setting: Option<String>,
}

/// A study's statistics, over the runs that are finished.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The threshold above which a terrain is difficult: the median difficulty of all solved terrains of the study.
    pub difficult_above: f64,
    /// One summary per metric and variant, ordered by metric.
    pub spreads: Vec<FiveNumberSummary>,
    /// One test per metric and comparable pair of variants, ordered by metric.
    pub tests: Vec<Test>,
    /// The combinations of metric and variant pair that are not comparable.
    pub omitted_tests: Vec<OmittedTest>,
}

impl Summary {
    /// Computes the statistics of the finished runs in `status`.
    pub fn compute(status: &StudyStatus) -> Self {
        let solved = status.runs.iter().filter_map(StudyRun::results).flat_map(|run| &run.difficulties);
        let difficult_above =
            quantile(&solved.map(|&difficulty| difficulty.into()).collect::<Vec<_>>(), 0.5).unwrap_or(0.0);
        let mut summary = Self { difficult_above, spreads: Vec::new(), tests: Vec::new(), omitted_tests: Vec::new() };
        let (variant_count, settings): (_, Vec<_>) =
            (status.plan.variants.len(), status.plan.variants.iter().map(Variant::resolve_settings).collect());
        let pairs = (0..variant_count).flat_map(|first| (first + 1..variant_count).map(move |second| [first, second]));
        let pairs: Vec<_> = pairs.map(|indices| VariantPair::new(status, &settings, indices)).collect();
        METRICS.iter().for_each(|metric| summary.add_metric(metric, status, &pairs));
        let corrected = holm(&summary.tests.iter().map(|test| test.result.p).collect::<Vec<_>>());
        summary.tests.iter_mut().zip(corrected).for_each(|(test, p)| test.p_holm = p);
        summary
    }

    /// Returns the value of `metric` for `run`, or NaN if the run does not record it.
    pub fn compute_value(&self, metric: &Metric, run: &RunResults) -> f64 {
        metric.compute_value(run, self.difficult_above)
    }

    /// Returns the values of `metric` for the `runs` that are finished and record it.
    pub fn collect_sample(&self, metric: &Metric, runs: &[StudyRun]) -> Vec<f64> {
        runs.iter()
            .filter_map(StudyRun::results)
            .map(|run| self.compute_value(metric, run))
            .filter(|value| !value.is_nan())
            .collect()
    }

    fn add_metric(&mut self, metric: &Metric, status: &StudyStatus, pairs: &[VariantPair]) {
        let variants = &status.plan.variants;
        let samples: Vec<_> =
            (0..variants.len()).map(|index| self.collect_sample(metric, status.get_variant_runs(index))).collect();
        for (variant, sample) in variants.iter().zip(&samples).filter(|(_, sample)| !sample.is_empty()) {
            let [min, q1, median, q3, max] =
                [0.0, 0.25, 0.5, 0.75, 1.0].map(|q| quantile(sample, q).unwrap_or_default());
            let (measure, variant) = (metric.key, variant.name.clone());
            self.spreads.push(FiveNumberSummary { measure, variant, runs: sample.len(), min, q1, median, q3, max });
        }
        for pair in pairs {
            let Some(result) = mann_whitney(&samples[pair.indices[0]], &samples[pair.indices[1]]) else { continue };
            let [first, second] = pair.indices.map(|index| variants[index].name.clone());
            match pair.differing_keys.iter().find(|key| metric.is_defined_by(key)).cloned() {
                None if !pair.has_identical_runs => {
                    self.tests.push(Test { measure: metric.key, first, second, result, p_holm: 1.0 });
                }
                setting => self.omitted_tests.push(OmittedTest { measure: metric.key, first, second, setting }),
            }
        }
    }
}

/// The facts that determine whether two variants are comparable.
struct VariantPair {
    indices: [usize; 2],
    /// The settings that differ between their runs, by the plan or by a draw.
    differing_keys: Vec<String>,
    /// Whether every seed that both have finished gave the same run, as when they differ only in an unused setting.
    has_identical_runs: bool,
}

impl VariantPair {
    /// `settings` has each variant's keys and values.
    fn new(status: &StudyStatus, settings: &[Vec<(String, String)>], indices: [usize; 2]) -> Self {
        let is_sampled = |key: &str| status.plan.variants[indices[0]].distributions.contains_key(key);
        let setting_pairs = settings[indices[0]].iter().zip(&settings[indices[1]]);
        let differing = setting_pairs.filter(|(first, second)| first != second || is_sampled(&first.0));
        let [first, second] = indices.map(|index| status.get_variant_runs(index));
        let mut matches = first.iter().filter_map(|run| {
            let other = second.get(usize::try_from(run.config.seed.checked_sub(second[0].config.seed)?).ok()?)?;
            let (run, other_run) = (run.results()?, other.results()?);
            // A run that was extended has no digest at the planned length.
            let digests = run.digest.as_ref().zip(other_run.digest.as_ref());
            Some(digests.map_or(run.stats == other_run.stats, |(first, second)| first == second))
        });
        Self {
            indices,
            differing_keys: differing.map(|((key, _), _)| key.clone()).collect(),
            has_identical_runs: matches.next() == Some(true) && matches.all(|is_same| is_same),
        }
    }
}
