//! A study as text.

use std::collections::BTreeMap;

use ambler_search::config::{DIMENSION_KEYS, Settings};
use ambler_store::study::{FiveNumberSummary, METRICS, OmittedTest, StudyRun, StudyStatus, Summary, Test};

use super::table::{TextTable, format_number};

/// The number of runs with sampled settings that are listed per variant.
const MAX_LISTED_DRAWS: usize = 5;
/// The metrics that can rank the runs of a variant with sampled settings, in priority order. The first whose definition
/// depends on no sampled setting is used.
const RANKING_METRICS: [&str; 4] = ["qd_score", "best_objective", "reference_fitness_per_cell", "crossed_qd_score"];

/// Returns a function from a metric's key to its title, or to an empty string if the key repeats the previous one.
fn deduplicate_titles() -> impl FnMut(&'static str) -> String {
    let mut previous_key = "";
    move |key| {
        let metric = METRICS
            .iter()
            .find(|metric| metric.key == key)
            .filter(|_| std::mem::replace(&mut previous_key, key) != key);
        metric.map_or_default(|metric| metric.title).to_owned()
    }
}

/// The number of finished runs, then the error of each failed run.
pub fn describe_progress(status: &StudyStatus) -> String {
    let count = |name: &str| status.runs.iter().filter(|run| run.state.name() == name).count();
    let others = ["running", "failed"].into_iter().filter(|name| count(name) > 0);
    let others: String = others.map(|name| format!(", {} {name}", count(name))).collect();
    let failures: String = status.list_failures().iter().map(|error| format!("  {error}\n")).collect();
    format!("{} of {} runs are finished{others}.\n{failures}", status.count_finished(), status.runs.len())
}

/// A study's state and its statistics.
pub fn format_study_summary(status: &StudyStatus) -> String {
    describe_progress(status)
        + &build_study_tables(status, &Summary::compute(status)).iter().map(TextTable::to_text).collect::<String>()
}

/// The tables of medians, significance tests and best sampled settings. Empty tables are omitted.
pub fn build_study_tables(status: &StudyStatus, summary: &Summary) -> Vec<TextTable> {
    let mut title = deduplicate_titles();
    let format_spread = |spread: &FiveNumberSummary| {
        let quartiles = format!("{} to {}", format_number(spread.q1), format_number(spread.q3));
        vec![
            title(spread.measure),
            spread.variant.clone(),
            spread.runs.to_string(),
            format_number(spread.median),
            quartiles,
        ]
    };
    let spreads = TextTable {
        header: ["Measure", "Variant", "Runs", "Median", "Quartiles"].map(String::from).into(),
        text_columns: 2,
        rows: summary.spreads.iter().map(format_spread).collect(),
        caption: describe_metrics(status, summary),
    };

    let mut title = deduplicate_titles();
    let format_test = |Test { measure, first, second, result, p_holm }: &Test| {
        let effect = format!("{:.2}", result.effect);
        vec![title(measure), first.clone(), second.clone(), effect, format_number(result.p), format_number(*p_holm)]
    };
    let tests = TextTable {
        header: ["Mann–Whitney test", "First", "Second", "Effect", "p", "Holm's p"].map(String::from).into(),
        text_columns: 3,
        rows: summary.tests.iter().map(format_test).collect(),
        caption: "Effect is the chance that a run of the first has the greater value; 0.5 is no difference.".into(),
    };
    let draws = (0..status.plan.variants.len()).filter_map(|variant| build_best_draws_table(status, summary, variant));
    [spreads, tests].into_iter().chain(draws).filter(|table| !table.rows.is_empty()).collect()
}

/// The definition of a difficult terrain, if a metric uses it, and why any tests are omitted.
pub fn describe_metrics(status: &StudyStatus, summary: &Summary) -> String {
    let has_solved = status.runs.iter().filter_map(|run| run.results()).any(|run| !run.difficulties.is_empty());
    let definition = (status.plan.terrains.is_empty() && has_solved).then(|| {
        format!("Difficult is above {}, the median difficulty of all solved terrains.", summary.difficult_above)
    });
    (definition.unwrap_or_default() + &describe_omitted_tests(summary)).trim_start().to_owned()
}

/// One line for each reason to omit a test.
fn describe_omitted_tests(summary: &Summary) -> String {
    let mut by_setting = BTreeMap::<_, Vec<_>>::new();
    summary.omitted_tests.iter().for_each(|test| by_setting.entry(&test.setting).or_default().push(test));
    let describe = |(setting, mut tests): (&Option<String>, Vec<&OmittedTest>)| match setting {
        None => format!(
            "\nVariants that give identical runs for the same seed, such as {:?} and {:?}, are not tested against each other.",
            tests[0].first, tests[0].second
        ),
        Some(key) => {
            tests.dedup_by_key(|test| test.measure);
            let measures: Vec<_> = tests.iter().map(|test| test.measure).collect();
            let difference = if DIMENSION_KEYS.contains(&&**key) { "their map" } else { key };
            format!(
                "\nNot comparable, and so not tested, between runs that differ in {difference}: {}.",
                measures.join(", ")
            )
        }
    };
    by_setting.into_iter().map(describe).collect()
}

fn build_best_draws_table(status: &StudyStatus, summary: &Summary, variant: usize) -> Option<TextTable> {
    let (name, draws) = (&status.plan.variants[variant].name, &status.plan.variants[variant].distributions);
    let mut metrics = RANKING_METRICS.iter().filter_map(|key| METRICS.iter().find(|metric| metric.key == *key));
    let metric = metrics
        .find(|metric| metric.applies_to_any(&status.runs) && !draws.keys().any(|key| metric.is_defined_by(key)))?;
    let get_score = |run: &StudyRun| run.results().map(|results| summary.compute_value(metric, results));
    let mut finished: Vec<_> =
        status.get_variant_runs(variant).iter().filter_map(|run| Some((get_score(run)?, &run.config))).collect();
    if draws.is_empty() {
        return None;
    }
    finished.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rows = finished.iter().take(MAX_LISTED_DRAWS).map(|(score, config)| {
        let sampled_values = draws
            .keys()
            .filter_map(|key| config.get(key))
            .map(|value| value.to_f64().map_or(value.to_string(), format_number));
        [config.seed.to_string(), format_number(*score)].into_iter().chain(sampled_values).collect()
    });
    let header = ["Seed", metric.title].map(String::from).into_iter().chain(draws.keys().cloned()).collect();
    Some(TextTable { header, text_columns: 0, rows: rows.collect(), caption: format!("The best draws of {name}.") })
}
