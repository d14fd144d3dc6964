//! Measures the STM32F405 firmware under QEMU: instructions per step, flash size and RAM use.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ambler::cli::firmware::{self, BOARDS, Image};
use ambler::evaluate::boards::{BoardClient, BoardTask};
use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::autoencoder::NETWORK_BYTES;
use ambler::search::episode::EpisodeSpec;
use ambler::search::learn::Autoencoder;
use ambler_benches::workloads;
use clap::Parser;

/// Needs `qemu-system-arm` and the Rust target thumbv7em-none-eabihf.
#[derive(Parser)]
struct Arguments {
    /// A file of cases [default: the pairs of a short run]
    file: Option<PathBuf>,
    /// Number of cases to run
    #[arg(long, default_value_t = 200)]
    count: usize,
}

fn measure_board(port: &str, specs: &[EpisodeSpec], image: &Image) -> Result<(), Box<dyn Error>> {
    let (mut client, mut steps, mut cycles) = (BoardClient::open(port)?, 0, 0);
    let autoencoder = Autoencoder::from_bytes(&[1; NETWORK_BYTES]);
    for (spec, expected) in specs.iter().zip(CpuEvaluator::default().evaluate(specs)?) {
        let result = client.evaluate(&BoardTask { autoencoder: autoencoder.clone(), ..spec.clone().into() })?;
        if result.outcome != expected {
            return Err("the emulated board's outcome differs from this machine's".into());
        }
        (steps, cycles) = (steps + u64::from(expected.steps), cycles + result.cycles);
    }
    // Under `-icount shift=0` an instruction takes a nanosecond, and SysTick runs at 168 MHz.
    println!("{} cases, with the autoencoder: {} instructions a step", specs.len(), cycles * 1000 / 168 / steps.max(1));

    client.check_traces()?;
    let stack_bytes = client.handshake()?.capabilities.peak_stack_bytes;
    println!("{} bytes of flash", image.flash_bytes());
    println!(
        "{} bytes of RAM: {} static, and {stack_bytes} of stack",
        image.static_bytes + stack_bytes,
        image.static_bytes
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { file, count } = Arguments::parse();
    let specs = workloads::resample(&workloads::read_or_evolve_specs(file.as_deref())?, count);
    let board = BOARDS.iter().find(|board| board.name == "stm32f405").ok_or("unknown board stm32f405")?;
    let path = firmware::build_image(board, Path::new(env!("CARGO_MANIFEST_DIR")).parent())?;
    let image = Image::read(&path, board)?;

    let flags = "-M netduinoplus2 -icount shift=0 -display none -monitor none -serial pty -kernel";
    let mut emulator =
        Command::new("qemu-system-arm").args(flags.split(' ')).arg(path).stdout(Stdio::piped()).spawn()?;
    let line = BufReader::new(emulator.stdout.take().ok_or("QEMU has no stdout pipe")?)
        .lines()
        .next()
        .ok_or("QEMU did not start")??;
    let result =
        measure_board(line.split(' ').find(|word| word.starts_with("/dev/")).unwrap_or_default(), &specs, &image);
    emulator.kill()?;
    emulator.wait()?;
    result
}
