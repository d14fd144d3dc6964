//! The rows of solutions and their terrains.

use std::collections::HashMap;
use std::sync::Arc;

use ambler_kernel::Real;
use ambler_search::config::Config;
use ambler_search::{
    Cell, EvaluatedSolution, Insertion, MeasureValue, MeasuredGround, RetrialRecord, apply_preference,
    compute_difficulty, compute_static_measures,
};
use rusqlite::{Connection, Row, params};

use super::records::{read_records, write_record};
use crate::sqlite::{ReadError, blobs, execute_cached, query_rows};

/// Inserts the rows of `solution` and of its terrain, unless they exist.
pub fn write_solution(connection: &Connection, solution: &EvaluatedSolution, config: &Config) -> rusqlite::Result<()> {
    let EvaluatedSolution { id, parent, founder, iteration, genome, terrain, fitness, steps, modules, .. } = solution;
    if connection.prepare_cached("SELECT 1 FROM pairs WHERE id = ?")?.exists([id])? {
        return Ok(());
    }
    if !connection.prepare_cached("SELECT 1 FROM terrains WHERE id = ?")?.exists([terrain.id()])? {
        let phenotype = terrain.phenotype();
        let [height, steepness] =
            compute_static_measures(phenotype.stats(), config.archive.steepness_scale).map(MeasureValue::to_f64);
        let (cppn, heights) = (blobs::wrap(terrain.cppn_bytes()), blobs::encode_heights(phenotype));
        let row = params![
            terrain.id(),
            height,
            steepness,
            compute_difficulty(phenotype),
            terrain.count_cppn_nodes(),
            cppn,
            heights
        ];
        execute_cached(connection, "INSERT INTO terrains VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
    }
    let row =
        params![id, parent, iteration, genome.to_string(), terrain.id(), f64::from(*fitness), steps, modules, founder];
    execute_cached(connection, "INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
    for (axis, measure) in solution.recorded_measures.iter().enumerate() {
        let Some(MeasureValue { numerator, denominator }) = measure else { continue };
        execute_cached(
            connection,
            "INSERT INTO measured VALUES (?, ?, ?, ?)",
            params![id, axis, numerator, denominator],
        )?;
    }
    if let Some(RetrialRecord { round_count, retained }) = solution.retrials {
        execute_cached(connection, "INSERT INTO retrials VALUES (?, ?, ?)", params![id, round_count, retained])?;
    }
    solution.record.iter().try_for_each(|record| write_record(connection, *id, record))?;
    if solution.is_objective_recorded {
        execute_cached(connection, "INSERT INTO objectives VALUES (?, ?)", params![id, solution.objective])?;
    }
    solution.liking.map_or(Ok(()), |liking| {
        execute_cached(connection, "INSERT INTO likings VALUES (?, ?)", params![id, f64::from(liking)])
    })
}

/// Deletes the rows of `solution` and of its terrain, unless a table other than `population` references them. Most
/// solutions that enter the reference map or the population are soon replaced, and would fill the database.
pub fn delete_if_unreferenced(connection: &Connection, solution: &EvaluatedSolution) -> rusqlite::Result<()> {
    let statement = "DELETE FROM pairs WHERE id = ?1 AND id NOT IN (SELECT pair FROM insertions)
        AND id NOT IN (SELECT pair FROM reference) AND NOT EXISTS (SELECT 1 FROM lineages WHERE pair = ?1)
        AND id NOT IN (SELECT pair FROM found) AND id NOT IN (SELECT pair FROM solved)";
    execute_cached(connection, statement, [solution.id])?;
    let statement = "DELETE FROM terrains WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM pairs WHERE terrain = ?1)";
    execute_cached(connection, statement, [solution.terrain.id()])
}

/// Stored solutions, by ID.
pub struct SolutionIndex(HashMap<u64, Arc<EvaluatedSolution>>);

impl SolutionIndex {
    pub fn read_all(connection: &Connection, config: &Config) -> Result<Self, ReadError> {
        Self::read(connection, config, ["", "", ""])
    }

    /// Only those in the map.
    pub fn read_elites(connection: &Connection, config: &Config) -> Result<Self, ReadError> {
        let filters = [
            "WHERE id IN (SELECT terrain FROM elites JOIN pairs ON id = pair)",
            "WHERE id IN (SELECT pair FROM elites)",
            "WHERE pair IN (SELECT pair FROM elites)",
        ];
        Self::read(connection, config, filters)
    }

    /// The filters are SQL clauses for `terrains`, for `pairs`, and for the tables that have details of pairs.
    fn read(connection: &Connection, config: &Config, filters: [&str; 3]) -> Result<Self, ReadError> {
        let [terrain_filter, pair_filter, detail_filter] = filters;
        let terrains =
            query_rows(connection, &format!("SELECT id, cppn, heights FROM terrains {terrain_filter}"), |row| {
                let (id, cppn, heights): (u64, Vec<u8>, Vec<u8>) = row.try_into()?;
                let terrain = blobs::decode_terrain(id, &cppn, &heights);
                Ok((id, Arc::new(terrain.ok_or_else(|| ReadError::unreadable(format_args!("terrain {id}")))?)))
            })?;
        let measures = query_rows(connection, &format!("SELECT * FROM measured {detail_filter}"), |row| {
            let (id, axis, numerator, denominator): (u64, usize, _, _) = row.try_into()?;
            Ok(((id, axis), MeasureValue::new(numerator, denominator)))
        })?;
        let (terrains, measures): (HashMap<_, _>, HashMap<_, _>) =
            (terrains.into_iter().collect(), measures.into_iter().collect());

        let query = &format!("SELECT id, parent, founder, iteration, genome, terrain, fitness, steps, modules, liking, objective, round_count, retained
            FROM pairs LEFT JOIN likings ON likings.pair = id LEFT JOIN objectives ON objectives.pair = id
            LEFT JOIN retrials ON retrials.pair = id {pair_filter} ORDER BY id");
        let (mut founders, mut records) = (HashMap::<u64, u64>::new(), read_records(connection, detail_filter)?);
        let solutions = query_rows(connection, query, |row| {
            let (id, parent, stored_founder): (u64, Option<u64>, Option<u64>) = (row.get(0)?, row.get(1)?, row.get(2)?);
            let unreadable = || ReadError::unreadable(format_args!("pair {id}"));
            // The digest does not cover founders, so each is checked against its parent's wherever that has a row.
            let founder = parent.map_or(Some(id), |parent| founders.get(&parent).copied()).or(stored_founder);
            if stored_founder.is_some() && stored_founder != founder {
                return Err(ReadError::Damaged(format!("pair {id} and its parent have different founders")));
            }
            founders.extend(founder.map(|founder| (id, founder)));
            let to_real =
                |value: f64| Real::checked_from_num(value).filter(|real| *real == value).ok_or_else(unreadable);
            let (terrain, fitness) =
                (terrains.get(&row.get(5)?).cloned().ok_or_else(unreadable)?, to_real(row.get(6)?)?);
            let (liking, objective) =
                (row.get::<_, Option<f64>>(9)?.map(to_real).transpose()?, row.get::<_, Option<f64>>(10)?);
            let retrials = Option::zip(row.get(11)?, row.get(12)?);
            let solution = EvaluatedSolution {
                id,
                parent,
                founder,
                iteration: row.get(3)?,
                genome: row.get::<_, String>(4)?.parse().map_err(|_| unreadable())?,
                ground: MeasuredGround::new(&terrain, fitness, config.ground),
                terrain,
                fitness,
                steps: row.get(7)?,
                modules: row.get(8)?,
                liking,
                recorded_measures: std::array::from_fn(|axis| measures.get(&(id, axis)).copied()),
                objective: objective.unwrap_or_else(|| apply_preference(fitness.into(), liking, config)),
                is_objective_recorded: objective.is_some(),
                retrials: retrials.map(|(round_count, retained)| RetrialRecord { round_count, retained }),
                record: records.remove(&id),
            };
            Ok((id, Arc::new(solution)))
        })?;
        match terrains.values().find(|terrain| Arc::strong_count(terrain) == 1) {
            Some(terrain) => Err(ReadError::Damaged(format!("terrain {} belongs to no pair", terrain.id()))),
            None => Ok(Self(solutions.into_iter().collect())),
        }
    }

    /// The solution that the column `pair` of `row` references.
    pub fn find(&self, row: &Row) -> Result<Arc<EvaluatedSolution>, ReadError> {
        let id = row.get("pair")?;
        self.0.get(&id).cloned().ok_or_else(|| ReadError::Damaged(format!("pair {id} is missing")))
    }

    /// Reads a row of a map with `dimension_count` dimensions.
    pub fn read_insertion(&self, row: &Row, dimension_count: usize) -> Result<Insertion, ReadError> {
        let bins = ["bin_0", "bin_1", "bin_2", "bin_3"].into_iter().map(|column| row.get(column));
        let (mut cell, solution) = (bins.collect::<Result<Cell, _>>()?, self.find(row)?);
        if cell.drain(dimension_count..).any(|bin| bin != 0) {
            return Err(ReadError::unreadable(format_args!("the cell of pair {}", solution.id)));
        }
        Ok(Insertion { cell, solution })
    }

    /// Whether this index holds the only reference to any solution.
    pub fn has_unreferenced(&self) -> bool {
        self.0.values().any(|solution| Arc::strong_count(solution) == 1)
    }
}
