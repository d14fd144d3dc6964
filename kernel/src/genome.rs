//! A creature's genome: the paper's 288 bits, and the feedback weights of its controllers.

use core::fmt;
use core::str::FromStr;

use heapless::{Deque, Vec};

use crate::physics::MAX_BODIES;

// The bit offset of each section of the genome.
const RECTANGLES_OFFSET: usize = 0;
const CIRCLES_OFFSET: usize = 48;
const CONTROLLERS_OFFSET: usize = 80;
const ROOT_SHAPE_OFFSET: usize = 177;
const TREE_OFFSET: usize = 182;
/// The size of an occupied site: a flag (1 bit), a shape index (3) and a controller index (3).
const MODULE_BITS: usize = 7;
const _: () = assert!(1 + (Genome::BITS - TREE_OFFSET) / MODULE_BITS == MAX_BODIES);

/// A node of a genome's tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// The index of its shape, from 0 to 7. Shapes 0 to 3 are rectangles, and the root's is one of those.
    pub shape: u8,
    /// The index of the controller that drives its hinge, from 0 to 7.
    pub controller: u8,
    /// The indices of the child modules at its left, right and top sites. Ignored for a circle.
    pub sites: [Option<u8>; 3],
}

impl Module {
    /// Whether the shape is a rectangle rather than a circle.
    pub(crate) fn is_rectangle(self) -> bool {
        self.shape < 4
    }

    /// The indices of its shape's genes: a width and a height, or a radius, and then the mount angle.
    pub fn shape_genes(self) -> core::ops::Range<usize> {
        let shape = usize::from(self.shape);
        let (first, count) = if self.is_rectangle() {
            (RECTANGLES_OFFSET / 4 + 3 * shape, 3)
        } else {
            (CIRCLES_OFFSET / 4 + 2 * (shape - 4), 2)
        };
        first..first + count
    }

    /// The indices of its controller's genes: the amplitude, the angular frequency and the phase.
    pub fn controller_genes(self) -> [usize; 3] {
        [0, 1, 2].map(|gene| CONTROLLERS_OFFSET / 4 + 3 * usize::from(self.controller) + gene)
    }
}

/// Describes a creature. Its text is 72 hex digits of `bits`, then 160 of `weights` unless those are all 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Genome {
    /// The shapes, the oscillators and the tree. Bit 0 is the top bit of the first byte.
    pub bits: [u8; Self::BYTES],
    /// For each controller, the weight of each of its [inputs](crate::Controller), in units of 1/32.
    pub weights: [[i8; Self::INPUT_COUNT]; Self::CONTROLLER_COUNT],
}

impl Genome {
    /// The length of `bits` in bits.
    pub const BITS: usize = 288;
    /// The length of `bits` in bytes.
    pub const BYTES: usize = Self::BITS / 8;
    /// The number of controllers.
    pub(crate) const CONTROLLER_COUNT: usize = 8;
    /// The number of inputs, and of weights, of each controller.
    pub const INPUT_COUNT: usize = 10;
    /// The length of `bits` and `weights` together, in bytes.
    pub const BYTES_WITH_WEIGHTS: usize = Self::BYTES + Self::CONTROLLER_COUNT * Self::INPUT_COUNT;

    /// A genome with sine controllers: every weight is 0.
    pub const fn from_bits(bits: [u8; Self::BYTES]) -> Self {
        Self { bits, weights: [[0; _]; _] }
    }

    /// The inverse of [`Genome::to_bytes`]. Returns `None` unless there are 36 or 116 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (&bits, weights) = bytes.split_first_chunk()?;
        let mut genome = Self::from_bits(bits);
        for (weight, byte) in genome.weights.as_flattened_mut().iter_mut().zip(weights) {
            *weight = byte.cast_signed();
        }
        matches!(bytes.len(), Self::BYTES | Self::BYTES_WITH_WEIGHTS).then_some(genome)
    }

    /// Returns `bits`, followed by `weights` in two's complement unless those are all 0.
    pub fn to_bytes(&self) -> Vec<u8, { Self::BYTES_WITH_WEIGHTS }> {
        let mut bytes = Vec::from_array(self.to_padded_bytes());
        bytes.truncate(if self.has_feedback() { Self::BYTES_WITH_WEIGHTS } else { Self::BYTES });
        bytes
    }

    /// Returns `bits`, followed by `weights` in two's complement even if those are all 0.
    pub fn to_padded_bytes(&self) -> [u8; Self::BYTES_WITH_WEIGHTS] {
        core::array::from_fn(|index| match index.checked_sub(Self::BYTES) {
            None => self.bits[index],
            Some(weight_index) => self.weights.as_flattened()[weight_index].cast_unsigned(),
        })
    }

    /// Whether any weight is not 0.
    pub fn has_feedback(&self) -> bool {
        self.weights != [[0; _]; _]
    }

    /// Inverts one of the 288 bits. A position beyond the end is ignored.
    pub fn flip_bit(&mut self, bit: usize) {
        if let Some(byte) = self.bits.get_mut(bit / 8) {
            *byte ^= 0x80 >> (bit % 8);
        }
    }

    /// The gene at `index`: one hex digit, from 0 to 15. Returns 0 if `index` is out of range.
    pub fn gene(&self, index: usize) -> u8 {
        self.read_field(index.min(Self::BITS) * 4, 4)
    }

    /// Sets the gene at `index` to the low four bits of `value`. Does nothing if `index` is out of range.
    pub fn set_gene(&mut self, index: usize, value: u8) {
        self.write_field(index.min(Self::BITS) * 4, 4, value);
    }

    /// The modules in breadth-first order from the root. Decoding omits those that do not fit on the start pad.
    pub fn tree(&self) -> Vec<Module, MAX_BODIES> {
        let mut modules =
            Vec::from_array([Module { shape: self.read_field(ROOT_SHAPE_OFFSET, 2), ..Module::default() }]);
        let mut bit = TREE_OFFSET;
        for (parent, site) in (0..MAX_BODIES).flat_map(|parent| [0, 1, 2].map(|site| (parent, site))) {
            if bit + MODULE_BITS > Self::BITS || !modules.get(parent).is_some_and(|module| module.is_rectangle()) {
                continue;
            }
            if self.read_field(bit, 1) == 1 {
                modules[parent].sites[site] = Some(modules.len() as u8);
                let (shape, controller) = (self.read_field(bit + 1, 3), self.read_field(bit + 4, 3));
                modules.push(Module { shape, controller, sites: [None; 3] }).ok();
                bit += MODULE_BITS - 1;
            }
            bit += 1;
        }
        modules
    }

    /// Encodes the tree rooted at `modules[0]`, truncated at the end of `bits`.
    pub fn set_tree(&mut self, modules: &[Module]) {
        let Some(&root) = modules.first() else { return };
        self.write_field(ROOT_SHAPE_OFFSET, 2, root.shape);
        let (mut parents, mut bit) = (Deque::<Module, MAX_BODIES>::new(), TREE_OFFSET);
        parents.push_back(root).ok();
        while let Some(parent) = parents.pop_front().filter(|_| bit < Self::BITS) {
            for site in parent.sites {
                let child = site.and_then(|index| modules.get(usize::from(index)));
                let bits = child.map_or(0, |child| 1 << 6 | (child.shape & 7) << 3 | child.controller & 7);
                let width = if child.is_some() { MODULE_BITS } else { 1 };
                self.write_field(bit, width, bits);
                bit += width;
                child.filter(|child| child.is_rectangle()).map(|&child| parents.push_back(child));
            }
        }
    }

    /// Reads the unsigned integer in `width` bits from bit `start`, most significant bit first.
    fn read_field(&self, start: usize, width: usize) -> u8 {
        let bit = |bit: usize| self.bits.get(bit / 8).map_or(0, |byte| byte >> (7 - bit % 8) & 1);
        (start..start + width).fold(0, |value, offset| value << 1 | bit(offset))
    }

    fn write_field(&mut self, start: usize, width: usize, value: u8) {
        let changes = self.read_field(start, width) ^ value;
        (0..width)
            .filter(|offset| changes >> (width - 1 - offset) & 1 == 1)
            .for_each(|offset| self.flip_bit(start + offset));
    }
}

/// The reason that a string is not a valid [`Genome`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GenomeError {
    /// The string has this many digits, instead of 72 or 232.
    Length(usize),
    /// The string has this non-hex character at this 1-based position.
    Digit(char, usize),
}

impl fmt::Display for GenomeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length(length) => write!(formatter, "expected 72 or 232 hex digits, found {length}"),
            Self::Digit(found, position) => {
                write!(formatter, "expected hex digits, found {found:?} at position {position}")
            }
        }
    }
}

impl core::error::Error for GenomeError {}

impl FromStr for Genome {
    type Err = GenomeError;

    fn from_str(text: &str) -> Result<Self, GenomeError> {
        let mut bytes = [0; Self::BYTES_WITH_WEIGHTS];
        for (index, character) in text.chars().enumerate() {
            let digit = character.to_digit(16).ok_or(GenomeError::Digit(character, index + 1))?;
            if let Some(byte) = bytes.get_mut(index / 2) {
                *byte = *byte << 4 | digit as u8;
            }
        }
        let bytes = bytes.get(..text.len() / 2).filter(|_| text.len().is_multiple_of(2));
        bytes.and_then(Self::from_bytes).ok_or(GenomeError::Length(text.len()))
    }
}

impl fmt::Display for Genome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_bytes().iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl fmt::Debug for Genome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
