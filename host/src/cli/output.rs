//! Writing a result to a path that the user names, without losing anything that is there.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use ambler_store::files::{check_not_reserved, is_study_run_path, write_atomically};
use same_file::Handle;

use super::error::{Error, Result};

/// The same limit as Linux has for resolving a path.
const MAX_SYMLINKS: usize = 40;

/// Readers assume that a file with one of these extensions is compressed, but Ambler writes tables uncompressed.
const COMPRESSION_EXTENSIONS: [&str; 13] =
    ["7z", "br", "bz2", "gz", "gzip", "lz4", "lzma", "tar", "tgz", "xz", "z", "zip", "zst"];

/// Gives `write` the file at `path`, or `stdout` if that is `None` or `-`. A regular file is replaced only by a complete
/// result, and only if it passes [`check_output`].
pub fn write_output(
    path: Option<&Path>,
    inputs: &[&Path],
    stdout: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else {
        return Ok(write(stdout)?);
    };
    check_output(Some(path), inputs)?;
    let chain = follow_symlinks(path);
    let is_stdout =
        path.is_file() && Handle::from_path(path).is_ok_and(|file| Handle::stdout().is_ok_and(|stdout| stdout == file));
    let result = match chain.iter().find_map(|link| parse_descriptor(link)).or(is_stdout.then_some(1)) {
        // Opening the path again would lose the offset that the shell's other commands share.
        Some(1) => write_buffered(stdout, write),
        Some(2) => write_buffered(&mut io::stderr(), write),
        None if path.is_file() || !path.exists() => {
            let target = &chain[chain.len() - 1];
            if target.is_symlink() || !target.with_file_name(".").is_dir() {
                return Err(Error::usage(path.display(), "expected a path in an existing directory"));
            }
            write_atomically(target, write)
        }
        _ => {
            let stream = File::options().append(true).open(path);
            write_buffered(&mut stream.map_err(|error| Error::usage(path.display(), error))?, write)
        }
    };
    result.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => error.into(),
        io::ErrorKind::PermissionDenied => Error::usage(path.display(), error),
        _ => Error::Failed(format!("{}: cannot write: {error}", path.display())),
    })
}

/// Refuses a file that is read-only, a database, owned by a run or a study, standard input or one of `inputs`. A command
/// also calls this before it starts its work.
pub fn check_output(path: Option<&Path>, inputs: &[&Path]) -> Result<()> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(()) };
    follow_symlinks(path).iter().try_for_each(|link| check_not_owned(link))?;
    match path.is_file() {
        true => check_replaceable(path, inputs).map_err(|message| Error::usage(path.display(), message)),
        false => Ok(()),
    }
}

fn write_buffered(stream: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::new(stream);
    write(&mut writer).and_then(|()| writer.flush())
}

/// Creates a directory for several outputs, with its parents.
pub fn create_output_directory(path: &Path) -> Result<()> {
    path.ancestors().filter(|directory| !directory.exists()).try_for_each(check_not_owned)?;
    fs::create_dir_all(path)
        .map_err(|error| Error::usage(path.display(), format!("cannot create the directory: {error}")))
}

/// Whether `path` is `-`, a file descriptor, a device or a pipe.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor = follow_symlinks(path).iter().any(|link| parse_descriptor(link).is_some());
    path == Path::new("-") || is_descriptor || path.exists() && !path.is_file() && !path.is_dir()
}

/// The extension in lower case. It is empty if `path` has none, or only digits as in `gravity-3.7`.
pub fn get_extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if extension.contains(char::is_alphabetic) { extension } else { String::new() }
}

pub fn check_not_compressed(path: &Path) -> Result<()> {
    let message = "Ambler writes no compressed tables; leave out --to, and pipe the output through a compressor";
    match COMPRESSION_EXTENSIONS.contains(&&*get_extension(path)) {
        true => Err(Error::usage(path.display(), message)),
        false => Ok(()),
    }
}

/// `path`, and then each path that its symbolic links lead to. The last need not exist.
fn follow_symlinks(path: &Path) -> Vec<PathBuf> {
    let read_link = |link: &PathBuf| Some(link.with_file_name(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), read_link).take(MAX_SYMLINKS).collect()
}

/// The number of the file descriptor that a path such as `/dev/fd/3` names.
fn parse_descriptor(path: &Path) -> Option<u32> {
    let directory = path.with_file_name(".").canonicalize().ok()?;
    let lists_descriptors = directory == Path::new("/dev/fd").canonicalize().ok()?;
    path.file_name()?.to_str()?.parse().ok().filter(|_| lists_descriptors)
}

fn check_not_owned(path: &Path) -> Result<()> {
    match is_study_run_path(path) {
        true => Err(Error::usage(path.display(), "the study needs this name for one of its runs; choose another name")),
        false => Ok(check_not_reserved(path)?),
    }
}

/// `path` is a regular file.
fn check_replaceable(path: &Path, inputs: &[&Path]) -> Result<(), String> {
    // Root may open any file, so the mode is checked as well.
    if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err("this file is read-only".into());
    }
    let file =
        File::options().append(true).open(path).and_then(Handle::from_file).map_err(|error| error.to_string())?;
    let input_files = inputs.iter().filter(|input| input.is_file()).map(Handle::from_path);
    if input_files.chain([Handle::stdin()]).flatten().any(|input| input == file) {
        return Err("this file is an input of the command, which the output must not replace".into());
    }
    let mut header = [0; 15];
    match File::open(path).and_then(|mut file| file.read_exact(&mut header)) {
        Ok(()) if &header == b"SQLite format 3" => Err("this is a database, which the output must not replace".into()),
        _ => Ok(()),
    }
}
