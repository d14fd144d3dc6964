//! Atomic replacement of a file.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

/// The temporary files that are being written.
static TEMPORARY_PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Calls `write` on a temporary file beside `path`, then syncs that file and renames it to `path`. An existing file
/// keeps its mode and, where the process may set them, its owner and group.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let (mut builder, existing) = (tempfile::Builder::new(), path.metadata().ok());
    builder.prefix(".ambler-").suffix(".tmp");
    // `tempfile` would make a new file private. The umask still applies to this mode.
    #[cfg(unix)]
    if existing.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut temporary_paths = TEMPORARY_PATHS.lock();
    let temporary = builder.tempfile_in(std::path::absolute(path)?.with_file_name(""))?;
    let temporary_path = temporary.path().to_owned();
    temporary_paths.insert(temporary_path.clone());
    drop(temporary_paths);

    let result = write_and_sync(temporary.as_file(), existing, write)
        .and_then(|()| temporary.persist(path).map(drop).map_err(io::Error::from));
    TEMPORARY_PATHS.lock().remove(&temporary_path);
    result
}

fn write_and_sync(
    file: &std::fs::File,
    existing: Option<std::fs::Metadata>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut writer = BufWriter::new(file);
    write(&mut writer).and_then(|()| writer.flush())?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may set the owner, and any member may set the group.
            fchown(file, None, Some(existing.gid())).and(fchown(file, Some(existing.uid()), None)).ok();
        }
        file.set_permissions(existing.permissions())?;
    }
    file.sync_all()
}

/// Removes the temporary files that are being written, for a process that is about to terminate. No thread can create
/// another until the returned guard is dropped.
pub fn remove_temporary_files() -> impl Sized {
    let temporary_paths = TEMPORARY_PATHS.lock();
    temporary_paths.iter().for_each(|path| drop(std::fs::remove_file(path)));
    temporary_paths
}
