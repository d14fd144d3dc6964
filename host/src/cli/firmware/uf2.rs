//! UF2, the format of the files that the Picos' boot loaders take.

pub const RP2040_FAMILY: u32 = 0xE48B_FF56;
pub const RP2350_ARM_FAMILY: u32 = 0xE48B_FF59;
/// Blocks of this family go to their own address, whatever the partition table says.
const ABSOLUTE_FAMILY: u32 = 0xE48B_FF57;

const START_MAGIC: [u32; 2] = [0x0A32_4655, 0x9E5D_5157];
const END_MAGIC: u32 = 0x0AB1_6F30;
const HAS_FAMILY: u32 = 0x2000;
const HAS_EXTENSIONS: u32 = 0x8000;
/// The extension tag that tells an RP2350's boot ROM not to write the block.
const IGNORE_BLOCK_TAG: u32 = 0x9957_E304;

const BLOCK_BYTES: usize = 512;
/// The boot loaders take only whole pages of this size.
const PAGE_BYTES: u32 = 256;
/// The last page of the greatest flash that an RP2350 addresses.
const LAST_PAGE_ADDRESS: u32 = 0x10FF_FF00;

/// The file that writes `flash` at `start_address` on a chip of this `family`.
pub fn encode(flash: &[u8], start_address: u32, family: u32) -> Vec<u8> {
    let mut file = Vec::new();
    if family == RP2350_ARM_FAMILY {
        // Erratum RP2350-E10: with a partition table, the boot ROM fails to load a file that does not start with a block
        // of the absolute family. picotool adds this one, which claims to be the first of two so that nothing reboots.
        let data = [&[0xEF; PAGE_BYTES as usize][..], &IGNORE_BLOCK_TAG.to_le_bytes()].concat();
        file.extend(encode_block(HAS_FAMILY | HAS_EXTENSIONS, LAST_PAGE_ADDRESS, [0, 2], ABSOLUTE_FAMILY, &data));
    }
    let pages = flash.chunks(PAGE_BYTES as usize);
    let page_count = pages.len() as u32;
    for (page, index) in pages.zip(0..) {
        file.extend(encode_block(HAS_FAMILY, start_address + index * PAGE_BYTES, [index, page_count], family, page));
    }
    file
}

fn encode_block(flags: u32, address: u32, [index, block_count]: [u32; 2], family: u32, data: &[u8]) -> Vec<u8> {
    let header = [START_MAGIC[0], START_MAGIC[1], flags, address, PAGE_BYTES, index, block_count, family];
    let mut block = [header.map(u32::to_le_bytes).as_flattened(), data].concat();
    block.resize(BLOCK_BYTES - size_of::<u32>(), 0);
    block.extend(END_MAGIC.to_le_bytes());
    block
}
