//! The default directory of a new run.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{Result, StoreError};

/// Creates the first free one of `runs/1`, `runs/2`, …. Creation is atomic, so runs that start together get different ones.
pub fn create_numbered_directory() -> Result<PathBuf> {
    let to_error = |error| {
        StoreError::invalid_input(
            "runs",
            format!("cannot create a directory here ({error}); choose one with --out, or in Python with `out`"),
        )
    };
    fs::create_dir_all("runs").map_err(to_error)?;
    let mut number = 1u64;
    loop {
        let directory = Path::new("runs").join(number.to_string());
        match fs::create_dir(&directory) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            result => return result.map(|()| directory).map_err(to_error),
        }
    }
}
