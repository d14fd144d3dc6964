//! The `ambler` command.

fn main() -> std::process::ExitCode {
    ambler::cli::main(std::env::args_os()).into()
}
