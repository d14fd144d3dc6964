//! Terrains from arrays, from files and from the built-in courses.

use std::path::PathBuf;
use std::sync::Arc;

use ambler::Result;
use ambler::kernel::Terrain;
use ambler::search::episode::{Course, heights_to_f64, terrain_from_f64};
use ambler::store::StoreError;
use ambler::store::input::{ColumnChoice, CourseSet};
use pyo3::prelude::*;

use crate::to_exception;

/// Each terrain's name and heights.
pub type NamedHeights = Vec<(String, Vec<f64>)>;

pub fn to_terrain(row: usize, heights: &[f64]) -> Result<Arc<Terrain>> {
    let to_error = |source| StoreError::InvalidCase { location: format!("terrains, row {row}"), source };
    Ok(terrain_from_f64(heights).map_err(to_error)?.into())
}

pub fn to_courses(terrains: NamedHeights) -> Result<Vec<Course>> {
    let rows = terrains.into_iter().enumerate();
    rows.map(|(row, (name, heights))| Ok(Course { name, terrain: to_terrain(row, &heights)? })).collect()
}

fn to_named_heights(courses: Vec<Course>) -> NamedHeights {
    courses.into_iter().map(|course| (course.name, heights_to_f64(&course.terrain))).collect()
}

/// The terrains of a file or a directory, and a description of how they were fitted if that changed any.
#[pyfunction]
pub fn read_terrains(python: Python, path: PathBuf) -> PyResult<(NamedHeights, Option<String>)> {
    let choice = ColumnChoice { hint: "Give the columns the headers x and height", ..ColumnChoice::default() };
    let CourseSet { courses, notes, is_changed } =
        python.detach(|| CourseSet::read(&path, &choice)).map_err(to_exception)?;
    Ok((to_named_heights(courses), is_changed.then(|| notes.join("\n"))))
}

#[pyfunction]
pub fn generate_courses() -> NamedHeights {
    to_named_heights(ambler::search::episode::generate_courses())
}
