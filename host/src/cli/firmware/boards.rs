//! The boards that the firmware builds for. The memory is from each chip's datasheet, not from the linker's scripts.

use std::ops::Range;

use super::uf2::{RP2040_FAMILY, RP2350_ARM_FAMILY};

/// The parameters for building and flashing a board's firmware.
#[derive(Clone, Debug)]
pub struct Board {
    /// Its name, which is also the firmware's feature for it.
    pub name: &'static str,
    /// The Rust target.
    pub target: &'static str,
    /// probe-rs' name for its chip, or `None` for a board that is only emulated.
    pub chip: Option<&'static str>,
    /// The UF2 family ID, if its boot loader accepts UF2 files.
    pub uf2_family: Option<u32>,
    /// The address range of its flash memory.
    pub flash: Range<u32>,
    /// The address range of its RAM.
    pub ram: Range<u32>,
}

const fn range_kib(start: u32, size_kib: u32) -> Range<u32> {
    start..start + 1024 * size_kib
}

/// Every board.
pub static BOARDS: [Board; 5] = [
    Board {
        name: "pico2",
        target: "thumbv8m.main-none-eabihf",
        chip: Some("RP235x"),
        uf2_family: Some(RP2350_ARM_FAMILY),
        flash: range_kib(0x1000_0000, 4096),
        ram: range_kib(0x2000_0000, 520),
    },
    Board {
        name: "pico",
        target: "thumbv6m-none-eabi",
        chip: Some("RP2040"),
        uf2_family: Some(RP2040_FAMILY),
        flash: range_kib(0x1000_0000, 2048),
        ram: range_kib(0x2000_0000, 264),
    },
    Board {
        name: "stm32f405",
        target: "thumbv7em-none-eabihf",
        chip: Some("STM32F405RG"),
        uf2_family: None,
        flash: range_kib(0x0800_0000, 1024),
        ram: range_kib(0x2000_0000, 128),
    },
    Board {
        name: "qemu-rv32",
        target: "riscv32imac-unknown-none-elf",
        chip: None,
        uf2_family: None,
        flash: range_kib(0x8000_0000, 1024),
        ram: range_kib(0x8010_0000, 128),
    },
    Board {
        name: "qemu-m0",
        target: "thumbv6m-none-eabi",
        chip: None,
        uf2_family: None,
        flash: range_kib(0, 256),
        ram: range_kib(0x2000_0000, 32),
    },
];
