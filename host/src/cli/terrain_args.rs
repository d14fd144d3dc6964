//! The flags that say how to read a terrain file.

use std::path::Path;

use ambler_search::episode::Course;
use ambler_store::input::{ColumnChoice, CourseSet};
use clap::Args;
use log::info;

use super::console::read_input;
use super::error::Result;

#[derive(Args, Debug)]
pub struct ColumnArgs {
    /// The terrain's column of distances along the ground, by its name or its number from 1
    #[arg(long, value_name = "COLUMN")]
    x_column: Option<String>,
    /// The terrain's column of heights, by its name or its number from 1
    #[arg(long, value_name = "COLUMN")]
    height_column: Option<String>,
}

impl ColumnArgs {
    pub fn to_choice(&self) -> ColumnChoice {
        let (x_column, height_column) = (self.x_column.clone(), self.height_column.clone());
        ColumnChoice {
            x_column,
            height_column,
            hint: "Choose with --x-column and --height-column, by name or by number",
        }
    }

    /// Reads a file, a directory or standard input, and logs how its terrains were fitted to the course.
    pub fn read_courses(&self, path: &Path) -> Result<Vec<Course>> {
        let mut set = CourseSet::default();
        match path.is_dir() {
            true => set = CourseSet::read(path, &self.to_choice())?,
            false => read_input(path, |input, name| set.append(input, name, &self.to_choice()))?,
        }
        set.notes.iter().for_each(|note| info!("{note}"));
        Ok(set.courses)
    }
}
