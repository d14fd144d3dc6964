//! The tables of a study.

use std::io::{self, Write};

use ambler_search::config::{Settings, Value};

use super::column::ColumnType;
use super::run::add_stats_columns;
use super::table::{Table, add_fields};
use super::{TableFormat, TableName};
use crate::study::{FiveNumberSummary, METRICS, StudyRun, StudyStatus, Summary, Test};

pub fn export_study(
    status: &StudyStatus,
    name: TableName,
    format: TableFormat,
    output: &mut dyn Write,
) -> io::Result<()> {
    let summary = Summary::compute(status);
    match name {
        TableName::Summary => {
            let mut table = Table::<FiveNumberSummary>::new();
            add_fields!(table, |row| Some(row), measure, variant, runs, min, q1, median, q3, max);
            table.write(&summary.spreads, format, output)
        }
        TableName::Tests => {
            let mut table = Table::<Test>::new();
            add_fields!(table, |row| Some(row), measure, first, second);
            add_fields!(table, |row| Some(row.result), u, effect, p);
            table.add("p_holm", |row| row.p_holm);
            table.write(&summary.tests, format, output)
        }
        _ => declare_run_columns(status, &summary).write(&status.runs, format, output),
    }
}

fn declare_run_columns<'a>(status: &'a StudyStatus, summary: &'a Summary) -> Table<'a, StudyRun> {
    let (mut table, variants) = (Table::<StudyRun>::new(), &status.plan.variants);
    table.add("variant", |run| variants[run.variant].name.clone());
    table.add("seed", |run| run.config.seed);
    table.add("state", |run| run.state.name());
    table.add("folder", |run| variants[run.variant].get_directory_name(run.config.seed));
    for key in status.plan.list_varied_keys() {
        let column_type = match variants[0].config.get(&key) {
            Some(Value::Integer(_)) => ColumnType::Integer,
            Some(Value::Float(_)) => ColumnType::Float,
            _ => ColumnType::Text,
        };
        // A setting's TOML is also JSON.
        table.add_with_type(&key.clone(), column_type, move |run| {
            run.config.get(&key).and_then(|value| value.to_string().parse::<serde_json::Value>().ok()).into()
        });
    }
    for metric in METRICS.iter().filter(|metric| metric.applies_to_any(&status.runs)) {
        table.add(metric.key, |run| run.results().map(|results| summary.compute_value(metric, results)));
    }
    add_stats_columns(&mut table, |run| run.results().map(|results| &results.stats));
    table.add("digest", |run| run.results().and_then(|results| results.digest.clone()));
    table
}
