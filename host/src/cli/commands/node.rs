//! `node print_ports`, `node flash` and `node check`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use ambler_eval::boards::{BoardClient, BoardError, Port, list_ports};
use ambler_kernel::PHYSICS_VERSION;
use ambler_viewer::text::format_count;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use log::info;

use crate::cli::console::print_line;
use crate::cli::error::{Error, Result};
use crate::cli::firmware::{self, BOARDS, Board, Image};
use crate::cli::output::write_output;

#[derive(Subcommand)]
pub enum NodeCommand {
    /// List the serial ports, and ask those with a node's USB identity who they are
    List {
        /// Ask this port too, such as a board on a UART; may be repeated
        #[arg(long = "node", value_name = "PORT")]
        nodes: Vec<String>,
    },
    /// Build the firmware or take an image, and flash it with probe-rs
    Flash(FlashArgs),
    /// Run the golden traces on a board, and print its speed
    Check {
        /// The board's serial port; may be repeated
        #[arg(long = "node", value_name = "PORT", required = true)]
        nodes: Vec<String>,
    },
}

#[derive(Args)]
pub struct FlashArgs {
    /// The board
    #[arg(long, value_name = "NAME", value_parser = build_board_parser())]
    board: &'static Board,
    /// A finished image, in place of building one
    #[arg(long, value_name = "FILE.elf", conflicts_with = "source")]
    image: Option<PathBuf>,
    /// A checkout of Ambler [default: the one around the current directory]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Which probe, if there are several
    #[arg(long, value_name = "VID:PID[:SERIAL]")]
    probe: Option<String>,
    /// Only make the image and, for a Pico, its UF2 file
    #[arg(long)]
    no_flash: bool,
}

fn build_board_parser() -> impl TypedValueParser<Value = &'static Board> {
    PossibleValuesParser::new(BOARDS.iter().map(|board| board.name))
        .try_map(|name| BOARDS.iter().find(|board| board.name == name).ok_or("no such board"))
}

pub fn run_node_command(command: NodeCommand, output: &mut dyn Write) -> Result<()> {
    match command {
        NodeCommand::List { nodes } => print_ports(&nodes, output),
        NodeCommand::Flash(args) => flash_board(args, output),
        NodeCommand::Check { nodes } => check_boards(&nodes, output),
    }
}

fn print_ports(requested_ports: &[String], output: &mut dyn Write) -> Result<()> {
    let mut ports = list_ports().map_err(|error| Error::Failed(format!("cannot list the serial ports: {error}")))?;
    ports.retain(|port| !requested_ports.contains(&port.path));
    ports.extend(requested_ports.iter().map(|path| Port {
        path: path.clone(),
        description: String::new(),
        is_board: true,
    }));
    let mut unreachable = Vec::new();
    for Port { path, description, is_board } in &ports {
        let client = is_board.then(|| BoardClient::open(path));
        if matches!(client, Some(Err(_))) && requested_ports.contains(path) {
            unreachable.push(&**path);
        }
        match client {
            Some(Ok(client)) => print_line(output, format_args!("{path}: {}", client.description())),
            Some(Err(error)) => print_line(output, format_args!("{path} {error}")),
            None => print_line(output, format_args!("{path}: {description}, not queried")),
        }?;
    }
    if !ports.iter().any(|port| port.is_board) {
        info!("No board with Ambler's USB identity is plugged in. For one on a UART, name its port with --node.");
    }
    match unreachable[..] {
        [] => Ok(()),
        _ => Err(Error::Failed(format!("no usable node is at {}", unreachable.join(", ")))),
    }
}

fn flash_board(FlashArgs { board, image, source, probe, no_flash }: FlashArgs, output: &mut dyn Write) -> Result<()> {
    let path = image.map_or_else(|| firmware::build_image(board, source.as_deref()), Ok)?;
    let image = Image::read(&path, board)?;
    print_line(output, path.display())?;
    let [flash, ram] = [image.flash_bytes(), image.static_bytes].map(|bytes| format_count(bytes.into()));
    info!("It fits {}: {flash} bytes of flash, and {ram} of RAM without the stack.", board.name);
    if let Some(uf2) = image.to_uf2() {
        let file = path.with_file_name(board.name).with_added_extension("uf2");
        write_output(Some(&file), &[&path], output, |file| file.write_all(&uf2))?;
        print_line(output, file.display())?;
        info!(
            "With no probe: hold BOOTSEL while you plug the board in, and copy the UF2 file to the drive that appears.",
        );
    }
    match board.chip {
        _ if no_flash => {}
        Some(chip) => {
            firmware::flash_image(chip, &path, probe.as_deref()).map(|()| info!("Flashed. Next: ambler node list"))?
        }
        None => info!("It is emulated, so nothing is flashed. Start it in firmware/ with: cargo {}", board.name),
    }
    Ok(())
}

pub fn check_boards(ports: &[String], output: &mut dyn Write) -> Result<()> {
    for port in ports {
        let to_error = |error: BoardError| Error::Failed(format!("node {port} {error}"));
        let mut client = BoardClient::open(port).map_err(to_error)?;
        print_line(output, format_args!("{port}: {}", client.description()))?;
        let trace_count = client.check_traces().map_err(to_error)?;
        print_line(output, format_args!("  {trace_count} golden traces of physics version {PHYSICS_VERSION} match"))?;

        let start = Instant::now();
        let result = client.run_self_test().map_err(to_error)?;
        let steps = u64::from(result.outcome.steps);
        let [rate, cycles] =
            [(steps as f64 / start.elapsed().as_secs_f64()) as u64, result.cycles / steps].map(format_count);
        let stack = format_count(client.handshake().map_err(to_error)?.capabilities.peak_stack_bytes.into());
        print_line(
            output,
            format_args!("  {rate} steps a second, {cycles} clock cycles a step, and at most {stack} bytes of stack"),
        )?;
    }
    Ok(())
}
