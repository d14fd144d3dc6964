//! A firmware image: checking that it is for a board and fits it.

use std::ops::Range;
use std::path::Path;

use object::elf::PT_LOAD;
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol};

use super::{Board, uf2};
use crate::cli::error::{Error, Result};

/// The firmware's build script defines a symbol whose name is this prefix followed by the board's name.
const BOARD_SYMBOL_PREFIX: &str = "ambler_board_";

/// With its debug information, an image has about 5 MB.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// An ELF file that has been checked against its board.
#[derive(Clone, Debug)]
pub struct Image {
    board: &'static Board,
    /// The flash contents from its first address, with gaps filled with the erased value 0xFF.
    flash: Vec<u8>,
    /// The RAM usage, excluding the stack.
    pub static_bytes: u32,
}

fn contains_region(memory: &Range<u32>, start: u32, size: u32) -> bool {
    start >= memory.start && start.checked_add(size).is_some_and(|end| end <= memory.end)
}

impl Image {
    /// Reads and checks the file. probe-rs would take an image for any chip whose addresses happen to fit.
    pub fn read(path: &Path, board: &'static Board) -> Result<Self> {
        let bytes = match path.metadata() {
            Ok(file) if !file.is_file() || file.len() > MAX_FILE_BYTES => {
                Err("expected a file of at most 256 MB".to_owned())
            }
            _ => std::fs::read(path).map_err(|error| error.to_string()),
        };
        bytes.and_then(|bytes| Self::parse(&bytes, board)).map_err(|message| Error::usage(path.display(), message))
    }

    fn parse(bytes: &[u8], board: &'static Board) -> Result<Self, String> {
        let elf =
            ElfFile32::<LittleEndian>::parse(bytes).map_err(|error| format!("expected a 32-bit ELF file ({error})"))?;
        match elf.symbols().find_map(|symbol| symbol.name().ok()?.strip_prefix(BOARD_SYMBOL_PREFIX)) {
            Some(name) if name.replace('_', "-") == board.name => {}
            Some(name) => {
                return Err(format!("this image is for {}, not {}", name.replace('_', "-").escape_debug(), board.name));
            }
            None => return Err("this is not an image of Ambler's firmware, or its symbols have been stripped".into()),
        }

        let data_end = elf.symbol_by_name("__sheap").map_or(0, |symbol| symbol.address() as u32);
        let mut image = Self { board, flash: Vec::new(), static_bytes: data_end.saturating_sub(board.ram.start) };
        for segment in elf.elf_program_headers().iter().filter(|segment| segment.p_type(LittleEndian) == PT_LOAD) {
            let data = segment.data(LittleEndian, bytes).map_err(|_| "the file is truncated")?;
            let (load_address, virtual_address, size) =
                (segment.p_paddr(LittleEndian), segment.p_vaddr(LittleEndian), segment.p_memsz(LittleEndian));
            let is_in_ram = contains_region(&board.ram, virtual_address, size);
            if !(is_in_ram || contains_region(&board.flash, virtual_address, size))
                || !(data.is_empty() || contains_region(&board.flash, load_address, data.len() as u32))
            {
                return Err(format!(
                    "its {size} bytes at {virtual_address:#010x} are outside the memory of {}",
                    board.name
                ));
            }
            if !data.is_empty() {
                let start = (load_address - board.flash.start) as usize;
                image.flash.resize(image.flash.len().max(start + data.len()), 0xFF);
                image.flash[start..][..data.len()].copy_from_slice(data);
            }
        }
        Ok(image)
    }

    /// The flash usage.
    pub fn flash_bytes(&self) -> u32 {
        self.flash.len() as u32
    }

    /// The image as a UF2 file, or `None` if the board's boot loader does not accept UF2.
    pub fn to_uf2(&self) -> Option<Vec<u8>> {
        Some(uf2::encode(&self.flash, self.board.flash.start, self.board.uf2_family?))
    }
}
