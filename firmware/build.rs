//! Gives the linker the memory map of the chosen board.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let memory_map = |board: &str| PathBuf::from(format!("memory/{board}.x"));
    let boards: Vec<_> = features.split(',').filter(|feature| memory_map(feature).exists()).collect();
    let [board] = boards[..] else {
        panic!("enable exactly one board feature, as in --no-default-features --features pico; found {boards:?}")
    };

    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::copy(memory_map(board), output_directory.join("memory.x")).expect("failed to copy the memory map to OUT_DIR");
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-link-search={}", output_directory.display());
    println!("cargo::rustc-env=BOARD={board}");

    // Arm's `link.x` includes `memory.x` itself. The `ambler_board_*` symbol lets `ambler node flash` reject an image
    // for another board.
    let is_riscv = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "riscv32");
    let arguments = is_riscv.then_some("-Tmemory.x").into_iter().chain(["-Tlink.x", "-Tdefmt.x", "--nmagic"]);
    for argument in arguments.chain((board == "pico").then_some("-Tlink-rp.x")) {
        println!("cargo::rustc-link-arg={argument}");
    }
    println!("cargo::rustc-link-arg=--defsym=ambler_board_{}=1", board.replace('-', "_"));
}
