//! Counts the instructions per step on an emulated Cortex-M4, and checks its digests against the host's.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::Real;
use ambler_benches::workloads;
use clap::Parser;

const TARGET: &str = "thumbv7em-none-eabihf";

/// Needs `qemu-system-arm` and the Rust target thumbv7em-none-eabihf.
#[derive(Parser)]
struct Arguments {
    /// A file of cases in the default world [default: the pairs of a short run]
    file: Option<PathBuf>,
    /// Number of cases to run; the flash holds 850
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..=850))]
    count: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { file, count } = Arguments::parse();
    let specs = workloads::resample(&workloads::read_or_evolve_specs(file.as_deref())?, count as usize);
    let mut flash = tempfile::NamedTempFile::new()?;
    flash.write_all(&count.to_le_bytes())?;
    for spec in &specs {
        flash.write_all(
            &[
                &spec.creature.as_genome().expect("a board evaluates only genomes").to_padded_bytes(),
                spec.terrain.heights().map(Real::to_le_bytes).as_flattened(),
            ]
            .concat(),
        )?;
    }

    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("cortex-m4");
    let build_arguments = ["build", "--quiet", "--release", "--target", TARGET, "--target-dir", "target"];
    if !Command::new("cargo").args(build_arguments).current_dir(&directory).status()?.success() {
        return Err(format!("the image did not build; `rustup target add {TARGET}` adds its target").into());
    }
    let output = Command::new("qemu-system-arm")
        .args("-M netduinoplus2 -icount shift=0 -display none -monitor none -semihosting -kernel".split(' '))
        .arg(directory.join(format!("target/{TARGET}/release/ambler-cortex-m4")))
        .args(["-device", &format!("loader,addr=0x08040000,force-raw=on,file={}", flash.path().display())])
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("qemu-system-arm: {error}"))?;

    let values: Vec<u64> =
        String::from_utf8(output.stdout)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let (rows, _) = values.as_chunks::<4>();
    if !rows.iter().map(|row| row[0]).eq(CpuEvaluator::default().evaluate(&specs)?.iter().map(|outcome| outcome.digest))
    {
        return Err("the emulated board's digests differ from this machine's".into());
    }
    let get_column = |index: usize| rows.iter().map(move |row| row[index]);
    println!("{count} cases on an emulated Cortex-M4, with the same digests as here");
    println!("instructions a step, set-up included: {}", get_column(2).sum::<u64>() / get_column(1).sum::<u64>());
    println!("in the most expensive case: {}", rows.iter().map(|row| row[2] / row[1]).max().unwrap_or(0));
    println!("in the worst step: at most {}", get_column(3).max().unwrap_or(0));
    Ok(())
}
