//! Building the firmware with Cargo, and flashing it with probe-rs. Both print their own progress.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use ambler_store::files::write_atomically;

use super::Board;
use crate::cli::error::{Error, Result};

const INSTALL_RUST: &str = "Install Rust from https://rustup.rs, or give a finished image with --image";
const INSTALL_PROBE_RS: &str = "Install it with: cargo install --locked probe-rs-tools";

fn to_spawn_error(command: &Command, error: &io::Error, advice: &str) -> Error {
    let reason =
        if error.kind() == io::ErrorKind::NotFound { "it is not on the PATH".to_owned() } else { error.to_string() };
    Error::Failed(format!("cannot start {}: {reason}. {advice}", command.get_program().display()))
}

fn capture_stdout(command: &mut Command, advice: &str) -> Result<String> {
    let output = command.output().map_err(|error| to_spawn_error(command, &error, advice))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn run_command(command: &mut Command, advice: &str) -> Result<()> {
    // Standard output is for results.
    let status = command.stdout(io::stderr()).status().map_err(|error| to_spawn_error(command, &error, advice))?;
    let name = command.get_args().next().unwrap_or_default().display();
    if status.success() {
        Ok(())
    } else {
        Err(Error::Failed(format!("{} {name} failed; see its output above", command.get_program().display())))
    }
}

fn find_firmware_source(directory: &Path) -> Option<PathBuf> {
    let is_firmware = |directory: &PathBuf| {
        std::fs::read_to_string(directory.join("Cargo.toml"))
            .is_ok_and(|text| text.contains("name = \"ambler-firmware\""))
    };
    [directory.to_owned(), directory.join("firmware")].into_iter().find(is_firmware)
}

/// Builds the image for `board`, and returns its path. The source is in `source`, or else around the current directory.
pub fn build_image(board: &Board, source: Option<&Path>) -> Result<PathBuf> {
    let firmware = match source {
        Some(source) => find_firmware_source(source),
        None => std::env::current_dir().ok().and_then(|current| current.ancestors().find_map(find_firmware_source)),
    };
    let firmware = firmware.and_then(|directory| std::path::absolute(directory).ok()).ok_or_else(|| {
        let advice = "the firmware's source is not here. Run this in a checkout of Ambler, name one with --source, or give --image";
        Error::usage(source.unwrap_or(Path::new(".")).display(), advice)
    })?;

    let target = board.target;
    let library_directory = capture_stdout(
        Command::new("rustc").args(["--print", "target-libdir", "--target", target]).current_dir(&firmware),
        INSTALL_RUST,
    )?;
    if !Path::new(library_directory.trim()).is_dir() {
        let advice = format!("Add it with: rustup target add {target}");
        return Err(Error::Failed(format!("{} needs the Rust target {target}. {advice}", board.name)));
    }
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--locked", "--no-default-features"]);
    cargo.args(["--features", board.name, "--target", target]);
    // `RUSTFLAGS` is meant for the host, not for the board's target.
    run_command(cargo.args(["--target-dir", "target"]).env_remove("RUSTFLAGS").current_dir(&firmware), INSTALL_RUST)?;

    // Boards that share a target would overwrite each other's image.
    let built = firmware.join(format!("target/{target}/release/ambler-firmware"));
    let image_path = firmware.join(format!("target/{}.elf", board.name));
    write_atomically(&image_path, |file| file.write_all(&std::fs::read(built)?))
        .map_err(|error| Error::Failed(format!("{}: {error}", image_path.display())))?;
    Ok(image_path)
}

/// Writes `image` to the chip through a debug probe, and starts it. `probe` chooses among several.
pub fn flash_image(chip: &str, image: &Path, probe: Option<&str>) -> Result<()> {
    let probe_list = capture_stdout(Command::new("probe-rs").arg("list"), INSTALL_PROBE_RS)?;
    match probe_list.lines().filter(|line| line.starts_with('[')).count() {
        0 => {
            return Err(Error::Failed(
                "no debug probe is plugged in. Wire one, such as a Raspberry Pi Debug Probe or an ST-Link, to the board's SWDIO, SWCLK \
                 and ground, and plug it into USB. On Linux it also needs probe-rs' udev rules: https://probe.rs/docs/getting-started/probe-setup"
                    .into(),
            ));
        }
        2.. if probe.is_none() => {
            return Err(Error::Usage(format!("choose a probe with --probe VID:PID:SERIAL. {}", probe_list.trim())));
        }
        _ => {}
    }
    let run_probe_rs = |action: &str, extra_args: &[&OsStr]| {
        let probe_args = probe.iter().flat_map(|probe| ["--probe", probe]);
        run_command(
            Command::new("probe-rs").args([action, "--chip", chip]).args(probe_args).args(extra_args),
            INSTALL_PROBE_RS,
        )
    };
    run_probe_rs("download", &["--verify".as_ref(), "--".as_ref(), image.as_ref()])?;
    run_probe_rs("reset", &[])
}
