//! Storing the inputs of a run other than its settings.

use ambler_search::episode::Course;
use ambler_search::{InitialSolution, PreferenceModel, SearchInit};
use rusqlite::{Connection, Row, params};

use crate::sqlite::{ReadError, blobs, query_rows};

pub fn write_init(connection: &Connection, init: &SearchInit) -> rusqlite::Result<()> {
    if let Some(model) = &init.preference {
        connection.execute("INSERT INTO taste VALUES (?)", [blobs::wrap(&model.to_bytes())])?;
    }
    let mut insert = connection.prepare("INSERT INTO founders VALUES (NULL, ?, ?, ?)")?;
    for InitialSolution { genome, terrain, cppn } in &init.initial_solutions {
        insert.execute(params![genome.to_string(), blobs::wrap(cppn), blobs::encode_heights(terrain)])?;
    }
    for Course { name, terrain } in &init.terrains {
        connection
            .execute("INSERT INTO fixed_terrains VALUES (NULL, ?, ?)", params![name, blobs::encode_heights(terrain)])?;
    }
    for extension in &init.extensions {
        let description = serde_json::to_string(extension).expect("a description is strings and numbers");
        connection.execute("INSERT INTO additions VALUES (NULL, ?)", [description])?;
    }
    Ok(())
}

pub fn read_init(connection: &Connection) -> Result<SearchInit, ReadError> {
    let read_model = |row: &Row| {
        blobs::unwrap(&row.get::<_, Vec<u8>>(0)?)
            .and_then(PreferenceModel::from_bytes)
            .ok_or_else(|| ReadError::unreadable("its taste"))
    };
    let read_solution = |row: &Row| {
        let (id, genome, cppn, heights): (u64, String, Vec<u8>, Vec<u8>) = row.try_into()?;
        let parts = genome.parse().ok().zip(blobs::decode_terrain(id, &cppn, &heights));
        let (genome, terrain) = parts.ok_or_else(|| ReadError::unreadable(format_args!("founder {id}")))?;
        Ok(InitialSolution { genome, terrain: terrain.phenotype().clone(), cppn: terrain.cppn_bytes().clone() })
    };
    let read_course = |row: &Row| {
        let (id, name, heights): (u64, String, Vec<u8>) = row.try_into()?;
        let terrain =
            blobs::decode_heights(&heights).ok_or_else(|| ReadError::unreadable(format_args!("fixed terrain {id}")))?;
        Ok(Course { name, terrain: terrain.into() })
    };
    let read_extension =
        |row: &Row| serde_json::from_str(&row.get::<_, String>(0)?).map_err(|_| ReadError::unreadable("an extension"));
    Ok(SearchInit {
        preference: query_rows(connection, "SELECT model FROM taste", read_model)?.pop(),
        initial_solutions: query_rows(connection, "SELECT * FROM founders ORDER BY id", read_solution)?,
        terrains: query_rows(connection, "SELECT * FROM fixed_terrains ORDER BY id", read_course)?,
        extensions: query_rows(connection, "SELECT description FROM additions ORDER BY position", read_extension)?,
    })
}
