//! The tables of a run.

use std::io::{self, Write};

use ambler_kernel::Terrain;
use ambler_search::config::PerAxis;
use ambler_search::episode::heights_to_f64;
use ambler_search::{
    Cell, EncoderUpdate, EvaluatedSolution, MeasureSpace, MeasureValue, SearchStats, compute_static_measures,
};
use serde_json::Value;

use super::table::{Table, add_fields};
use super::{TableFormat, TableName};
use crate::run::StoredRun;

struct SolutionRow<'a> {
    /// The flat index of the solution's cell or, in the found and solved lists, its position.
    index: u64,
    cell: Cell,
    measures: PerAxis<f64>,
    heights: Vec<f64>,
    solution: &'a EvaluatedSolution,
}

/// Writes one table of `run`. Every number parses back to the same value.
pub fn export_run(run: &StoredRun, name: TableName, format: TableFormat, output: &mut dyn Write) -> io::Result<()> {
    match name {
        TableName::History => {
            let mut table = Table::new();
            add_stats_columns(&mut table, |stats| Some(stats));
            table.write(&run.history.iter().map(|iteration| iteration.stats).collect::<Vec<_>>(), format, output)
        }
        TableName::Trainings => {
            let mut table = Table::<&EncoderUpdate>::new();
            table.add("after_iteration", |update| update.after_iteration);
            table.add("terrains", |update| update.terrain_count);
            table.add("loss", |update| update.loss);
            table.add("num_elites", |update| update.map.len());
            table.write(
                &run.history.iter().flat_map(|iteration| &iteration.encoder_updates).collect::<Vec<_>>(),
                format,
                output,
            )
        }
        _ => {
            let rows = list_solution_rows(run, name);
            let table = if format == TableFormat::Jsonl {
                declare_case_columns(run, &rows)
            } else {
                declare_pyribs_columns(run, name)
            };
            table.write(&rows, format, output)
        }
    }
}

pub(super) fn add_stats_columns<'a, Row: 'a>(table: &mut Table<'a, Row>, get_stats: fn(&Row) -> Option<&SearchStats>) {
    add_fields!(
        table,
        |row| get_stats(row),
        iterations,
        evaluations,
        num_elites,
        coverage,
        qd_score,
        obj_max,
        obj_mean
    );
    add_fields!(table, |row| get_stats(row), reference_coverage, reference_qd_score, found, solved);
}

fn list_solution_rows<'a>(run: &'a StoredRun, name: TableName) -> Vec<SolutionRow<'a>> {
    let (archives, space) = (run.archives(), MeasureSpace::from_archives(&run.config, run.archives()));
    let to_row = |index, cell, measures: PerAxis<MeasureValue>, solution: &'a EvaluatedSolution| SolutionRow {
        index,
        cell,
        measures: measures.into_iter().map(MeasureValue::to_f64).collect(),
        heights: heights_to_f64(solution.terrain.phenotype()),
        solution,
    };
    let to_map_row = |cell, solution, space: MeasureSpace| {
        to_row(archives.map.flatten_cell(cell), cell, space.compute_measures(solution), solution)
    };
    match name {
        TableName::Reference => {
            let compute_measures = |elite: &EvaluatedSolution| {
                compute_static_measures(elite.ground.stats, run.config.archive.steepness_scale).into_iter().collect()
            };
            let elites = archives.reference.elites();
            elites
                .map(|(cell, elite)| {
                    to_row(archives.reference.flatten_cell(cell), cell, compute_measures(elite), elite)
                })
                .collect()
        }
        TableName::Found | TableName::Solved => {
            let solutions =
                if name == TableName::Found { &archives.found } else { &archives.solved }.solutions().iter().zip(0..);
            solutions
                .map(|(solution, index)| {
                    to_row(index, space.find_cell(solution), space.compute_measures(solution), solution)
                })
                .collect()
        }
        TableName::Insertions => {
            run.iter_insertions().map(|(entry, space)| to_map_row(entry.cell, &entry.solution, space)).collect()
        }
        _ => archives.map.elites().map(|(cell, elite)| to_map_row(cell, elite, space)).collect(),
    }
}

/// The columns of JSON lines, in which each row is a case.
fn declare_case_columns<'a>(run: &'a StoredRun, rows: &[SolutionRow]) -> Table<'a, SolutionRow<'a>> {
    let (mut table, world) = (Table::<SolutionRow>::new(), run.config.world.to_json());
    table.add("genome", |row| row.solution.genome.to_string());
    table.add("fitness", |row| f64::from(row.solution.fitness));
    if !world.is_empty() {
        table.add("world", move |_| Value::from(world.clone()));
    }
    table.add("index", |row| row.index);
    table.add("cell", |row| Value::from(&row.cell[..]));
    table.add("measures", |row| Value::from(&row.measures[..]));
    if rows.iter().any(|row| row.solution.liking.is_some()) {
        table.add("liking", |row| row.solution.liking.map(f64::from));
    }
    if rows.iter().any(|row| row.solution.is_objective_recorded) {
        table.add("objective", |row| row.solution.objective);
    }
    table.add("difficulty", |row| row.solution.ground.compute_difficulty());
    add_fields!(table, |row| Some(row.solution), modules, steps, id, parent, founder, iteration);
    add_record_columns(&mut table, run);
    table.add("heights", |row| Value::from(&row.heights[..]));
    table
}

/// The columns of CSV and Parquet. A new column goes last, so that the positions of the others never change.
fn declare_pyribs_columns(run: &StoredRun, name: TableName) -> Table<'_, SolutionRow<'_>> {
    let axes = 0..if name == TableName::Reference { 2 } else { run.archives().map.bins().len() };
    let mut table = Table::<SolutionRow>::new();
    table.add("index", |row| row.index);
    table.add("objective", |row| {
        if row.solution.is_objective_recorded { row.solution.objective } else { row.solution.fitness.into() }
    });
    axes.clone().for_each(|axis| table.add(&format!("measures_{axis}"), move |row| row.measures[axis]));
    axes.for_each(|axis| table.add(&format!("cell_{axis}"), move |row| row.cell[axis]));
    table.add("difficulty", |row| row.solution.ground.compute_difficulty());
    add_fields!(table, |row| Some(row.solution), modules, steps, id, parent, iteration);
    table.add("genome", |row| row.solution.genome.to_string());
    (0..Terrain::POINTS).for_each(|point| table.add(&format!("heights_{point}"), move |row| row.heights[point]));
    table.add("founder", |row| row.solution.founder);
    table.add("fitness", |row| f64::from(row.solution.fitness));
    add_record_columns(&mut table, run);
    table
}

/// The columns of each solution's ending, behaviour and provenance, and of the name of a fixed terrain.
fn add_record_columns<'a>(table: &mut Table<'a, SolutionRow<'a>>, run: &'a StoredRun) {
    let get_record = |row: &SolutionRow<'a>| row.solution.record.as_ref();
    let get_behaviour = move |row: &SolutionRow<'a>| get_record(row).map(|record| record.behaviour);
    table.add("end", move |row| get_record(row).map(|record| record.end.name()));
    table.add("motor_work", move |row| get_behaviour(row).map(|behaviour| behaviour.motor_work.to_num::<f64>()));
    table.add("ground_share", move |row| {
        get_behaviour(row).map(|behaviour| f64::from(behaviour.grounded_steps) / f64::from(row.solution.steps))
    });
    table.add("turns", move |row| get_behaviour(row).map(|behaviour| behaviour.turns.to_num::<f64>()));
    table.add("clearance", move |row| get_behaviour(row).map(|behaviour| f64::from(behaviour.clearance)));
    table.add("jump_height", move |row| get_behaviour(row).map(|behaviour| f64::from(behaviour.jump_height)));
    table.add("elevation", move |row| get_behaviour(row).map(|behaviour| f64::from(behaviour.elevation)));
    table.add("emitter", move |row| get_record(row).and_then(|record| record.provenance.emitter.as_deref()));
    table.add("terrain_parent", move |row| get_record(row).and_then(|record| record.provenance.terrain_parent));
    let courses = &run.archives().init.terrains;
    if !courses.is_empty() {
        table
            .add("terrain_name", |row| courses.get(row.solution.terrain.id() as usize - 1).map(|course| &*course.name));
    }
}
