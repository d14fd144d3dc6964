//! The rows of the table `outcomes`.

use std::collections::HashMap;

use ambler_kernel::Real;
use ambler_kernel::episode::{Behaviour, End};
use ambler_search::{EpisodeRecord, Provenance};
use rusqlite::{Connection, Row, params};
use xxhash_rust::xxh3::xxh3_64;

use crate::sqlite::{ReadError, execute_cached, query_rows};

/// The pair, the ending, the grounded steps, the five real numbers, the emitter and the terrain's parent.
type Columns<'a> = (u64, &'a str, u32, [f64; 5], Option<&'a str>, Option<u64>);

fn compute_checksum(columns: &Columns) -> u32 {
    xxh3_64(&postcard::to_vec(columns).expect("the columns are strings and numbers")) as u32
}

pub fn write_record(connection: &Connection, id: u64, record: &EpisodeRecord) -> rusqlite::Result<()> {
    let Behaviour { motor_work, grounded_steps, turns, clearance, jump_height, elevation } = record.behaviour;
    let reals = [motor_work.to_num(), turns.to_num(), clearance.into(), jump_height.into(), elevation.into()];
    let (end, emitter, terrain_parent) =
        (record.end.name(), record.provenance.emitter.as_deref(), record.provenance.terrain_parent);
    let checksum = compute_checksum(&(id, end, grounded_steps, reals, emitter, terrain_parent));
    let row = params![
        id,
        end,
        grounded_steps,
        reals[0],
        reals[1],
        reals[2],
        reals[3],
        reals[4],
        emitter,
        terrain_parent,
        checksum
    ];
    execute_cached(connection, "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
}

/// The records that the SQL clause `filter` selects, by the ID of their solutions.
pub fn read_records(connection: &Connection, filter: &str) -> Result<HashMap<u64, EpisodeRecord>, ReadError> {
    Ok(query_rows(connection, &format!("SELECT * FROM outcomes {filter}"), read_record)?.into_iter().collect())
}

fn read_record(row: &Row) -> Result<(u64, EpisodeRecord), ReadError> {
    let (id, ending, emitter): (_, String, Option<String>) = (row.get(0)?, row.get(1)?, row.get(8)?);
    let reals = [row.get(3)?, row.get(4)?, row.get(5)?, row.get(6)?, row.get(7)?];
    let columns @ (_, _, grounded_steps, .., terrain_parent) =
        (id, &*ending, row.get(2)?, reals, emitter.as_deref(), row.get(9)?);
    let end = [End::Caught, End::Finished, End::Timeout].into_iter().find(|end| end.name() == ending);
    let checksum: u32 = row.get(10)?;
    let end = end.filter(|_| checksum == compute_checksum(&columns));
    let end = end.ok_or_else(|| ReadError::unreadable(format_args!("the outcome of pair {id}")))?;
    let [motor_work, turns] = [reals[0], reals[1]].map(fixed::types::I32F32::saturating_from_num);
    let [clearance, jump_height, elevation] = [reals[2], reals[3], reals[4]].map(Real::saturating_from_num);
    let behaviour = Behaviour { motor_work, grounded_steps, turns, clearance, jump_height, elevation };
    Ok((
        id,
        EpisodeRecord { end, behaviour, provenance: Provenance { emitter: emitter.map(Into::into), terrain_parent } },
    ))
}
