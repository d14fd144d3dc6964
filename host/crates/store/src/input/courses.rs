//! Reading a set of terrains from a file or a directory, and writing one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use ambler_search::episode::{Course, heights_to_f64};

use super::{ColumnChoice, Profile};
use crate::error::{Result, StoreError};

/// The extensions of the files that a directory contributes.
const EXTENSIONS: [&str; 6] = ["csv", "tsv", "txt", "dat", "json", "jsonl"];
const MAX_COURSES: usize = 10_000;

/// Terrains that have been fitted to the course.
#[derive(Clone, Debug, Default)]
pub struct CourseSet {
    /// The terrains, in the order of the input.
    pub courses: Vec<Course>,
    /// For the user: what was read for the first terrain, and for each one that fitting changed.
    pub notes: Vec<String>,
    /// Whether fitting changed any terrain.
    pub is_changed: bool,
}

impl CourseSet {
    /// Reads the file at `path`, or each terrain file in that directory in the order of their names.
    pub fn read(path: &Path, choice: &ColumnChoice) -> Result<Self> {
        let to_error = |path: &Path, error: io::Error| StoreError::invalid_input(path.display(), error);
        let mut paths = vec![path.to_owned()];
        if path.is_dir() {
            let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            paths = entries.map_err(|error| to_error(path, error))?;
            paths.retain(|path| is_terrain_file(path));
            paths.sort();
        }
        if paths.is_empty() {
            let message = format!("expected terrain files, with names that end in .{}", EXTENSIONS.join(", ."));
            return Err(StoreError::invalid_input(path.display(), message));
        }
        let mut set = Self::default();
        for path in &paths {
            let file = File::open(path).map_err(|error| to_error(path, error))?;
            set.append(file, &path.display().to_string(), choice)?;
        }
        Ok(set)
    }

    /// Adds the terrains of `input`. `name` is the input's name in an error, and that of a single unnamed terrain.
    pub fn append(&mut self, input: impl Read, name: &str, choice: &ColumnChoice) -> Result<()> {
        for (name, profile) in Profile::read_all(input, name, choice)? {
            let (terrain, transform) = profile.resample(false);
            if self.courses.is_empty() || !transform.is_identity() {
                self.notes.push(format!("{}: {profile} {transform}", name.escape_debug()));
            }
            self.is_changed |= !transform.is_identity();
            self.courses.push(Course { name, terrain: terrain.into() });
        }
        let message = || format!("expected at most {MAX_COURSES} terrains in all");
        (self.courses.len() <= MAX_COURSES).ok_or_else(|| StoreError::invalid_input(name, message()))
    }
}

/// Hidden files and the lock files of spreadsheet programs are skipped.
fn is_terrain_file(path: &Path) -> bool {
    let has_extension = |extension| path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension));
    let is_hidden = path.file_name().unwrap_or_default().to_string_lossy().starts_with(['.', '~']);
    EXTENSIONS.into_iter().any(has_extension) && !is_hidden && !path.is_dir()
}

/// Writes JSON lines that read back to the same `courses`.
pub fn write_courses(courses: &[Course], output: &mut dyn Write) -> io::Result<()> {
    courses.iter().try_for_each(|Course { name, terrain }| {
        writeln!(output, "{}", serde_json::json!({"name": name, "heights": heights_to_f64(terrain)}))
    })
}
