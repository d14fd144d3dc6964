//! Checks the kernel's golden traces at the SIMD level named by the first argument. Exits with 3 if the CPU lacks it.

use std::process::ExitCode;

use ambler_kernel::{Simd, golden};

fn main() -> ExitCode {
    let name = std::env::args().nth(1).unwrap_or_default();
    match Simd::available().find(|simd| simd.name() == name).map(golden::check) {
        Some(Ok(())) => ExitCode::SUCCESS,
        Some(Err(mismatch)) => {
            eprintln!("{mismatch}");
            ExitCode::FAILURE
        }
        None => ExitCode::from(3),
    }
}
