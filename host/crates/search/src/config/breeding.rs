//! The settings of a breeding run. With the labels and the breeding version, they decide every result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::section;
use super::settings::{check_ranges, impl_settings};
use super::{ConfigError, CppnSettings, MutationSettings, Palette, Preset, WorldSettings};

/// Minecraft's six facings, in EvoCraft's order.
pub(crate) const FACINGS: [&str; 6] = ["north", "west", "south", "east", "up", "down"];
const PAPER_BLOCKS: [&str; 6] = ["air", "cobblestone", "stone", "cobblestone_stairs", "stone_bricks", "quartz_block"];

/// The limit on the cells of all a population's structures together, which is 180 times the paper's count.
const MAX_CELLS: u64 = 1 << 22;

section! {
    /// The settings of a breeding run. The defaults are those of [`Preset::Default`].
    pub struct BreedConfig {
        /// The seed of every random choice.
        seed: u64 = 1, 0..=i64::MAX as u64;
        /// The number of generations to judge. A longer run begins exactly as a shorter one.
        generations: u64 = 100, 1..=100_000;
        /// The number of candidates in each generation.
        population: u64 = 128, 4..=4096;
        /// The maximum number of candidates on a page.
        page: u64 = 24, 2..=200;
        /// `[schedule]`.
        schedule: ScheduleSettings = Default::default();
        /// `[estimator]`.
        estimator: EstimatorSettings = Default::default();
        /// `[species]`.
        species: SpeciesSettings = Default::default();
        /// `[structure]`, for structures.
        structure: StructureSettings = Default::default();
        /// `[neat]`, for structures.
        neat: NeatSettings = Default::default();
        /// `[creature]`, for creatures.
        creature: CreatureSettings = Default::default();
        /// `[mutation]`, for creatures.
        mutation: MutationSettings = Default::default();
        /// `[cppn]`, for creatures.
        cppn: CppnSettings = Default::default();
        /// `[world]`, for creatures.
        world: WorldSettings = Default::default();
    }
}
impl_settings!(BreedConfig);

/// The strategy that decides when to request labels, and for which candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// Active learning: few pages of informative candidates, and more when the estimator is uncertain.
    Adaptive,
    /// Random pages until the buffer is full, and then pages at growing intervals.
    Paper,
}

/// The model that learns the person's preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EstimatorKind {
    /// A sparse logistic model and boosted trees, on features of the whole candidate.
    Features,
    /// The paper's 3D convolutional network, for structures only.
    Network,
}

section! {
    /// When labels are requested, and for which candidates.
    pub struct ScheduleSettings {
        /// "adaptive" trains from the first page, shows informative candidates and scores the whole population. "paper" follows the paper.
        kind: Schedule = Schedule::Adaptive;
        /// The capacity of the label buffer. When it is full, a new label replaces a random one.
        buffer: u64 = 512, 24..=4096;
        /// The balanced accuracy on held-out labels that the estimator needs before it judges generations.
        #[serde(rename = "least_accuracy")]
        min_accuracy: f64 = 0.65, 0.0..=1.0;
        /// In the paper's schedule, the estimator judges this many generations between pages, plus one for each test that it has passed.
        interval: u64 = 5, 0..=100_000;
        /// The maximum number of offspring from which the minimum criterion and the estimator select each candidate.
        tries: u64 = 4, 1..=32;
        /// The fraction of the offspring that the estimator does not screen, so that it still gets negative examples.
        unscreened: f64 = 0.2, 0.0..=1.0;
        /// The number of earlier picks that a page shows again, up to an eighth of the page. Labels are discarded as outdated only if most of these are rejected.
        repeats: u64 = 3, 0..=25;
    }
}

section! {
    /// The model that learns the person's preference.
    pub struct EstimatorSettings {
        /// "features" learns from features of the whole candidate. "network" is the paper's, and uses the other settings of this section.
        kind: EstimatorKind = EstimatorKind::Features;
        /// The number of channels of each convolution.
        channels: u64 = 16, 1..=64;
        /// The number of residual blocks.
        blocks: u64 = 2, 0..=8;
        /// The dropout rate within a residual block.
        block_dropout: f64 = 0.6, 0.0..=0.95;
        /// The dropout rate before the output layer.
        output_dropout: f64 = 0.5, 0.0..=0.95;
        /// The number of passes over the labelled structures in each training.
        epochs: u64 = 100, 1..=10_000;
        /// The number of structures in each step of Adam.
        batch_size: u64 = 32, 2..=256;
        /// Adam's learning rate.
        learning_rate: f64 = 0.001, 0.0..=0.1;
        /// The fraction of the labelled structures that is held out for testing.
        #[serde(rename = "test_share")]
        test_fraction: f64 = 0.3, 0.05..=0.95;
    }
}

section! {
    /// Speciation and selection.
    pub struct SpeciesSettings {
        /// Genomes whose distance is below this belong to one species.
        threshold: f64 = 2.0, 0.0..=1000.0;
        /// The fraction of a species, from its best, that reproduces.
        survival: f64 = 0.2, 0.0..=1.0;
        /// The number of best members of a species that survive unchanged.
        elites: u64 = 2, 0..=100;
        /// A species other than the best is removed after this many generations without improvement.
        stagnation: u64 = 10, 1..=100_000;
    }
}

/// How a network generates a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    /// One output selects the solid cells of one grounded piece, and another places its accents.
    Shape,
    /// One output selects each cell's block, and another its facing.
    Paper,
}

/// The symmetry of a structure about its vertical axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Symmetry {
    /// A gene selects one of the others.
    Any,
    /// No symmetry.
    None,
    /// West mirrors east.
    Mirror,
    /// West mirrors east, and north mirrors south.
    TwoMirrors,
    /// A rotation by 90° leaves the structure unchanged.
    QuarterTurn,
}

section! {
    /// The size and the blocks of structures.
    pub struct StructureSettings {
        /// "shape" generates one piece that stands on the ground, with a main material, two accents and stairs on its slopes. "paper" follows the paper.
        encoding: Encoding = Encoding::Shape;
        /// The number of blocks from west to east.
        width: u64 = 9, 1..=32;
        /// The number of blocks from bottom to top.
        height: u64 = 9, 1..=32;
        /// The number of blocks from north to south.
        depth: u64 = 9, 1..=32;
        /// The symmetry of the "shape" encoding. With "any", it evolves.
        symmetry: Symmetry = Symmetry::Any;
        /// The blocks to build with. A name that is repeated is selected more often.
        blocks: Vec<String> = Palette::default().list_blocks();
        /// The facings that stairs may have. Equal intervals of the second output select them in the "paper" encoding.
        #[schemars(extend("items" = {"enum": FACINGS}))]
        facings: Vec<String> = FACINGS.map(String::from).into();
        /// In the "shape" encoding, selection and pages prefer structures that differ in at least this fraction of their cells, materials aside.
        #[serde(rename = "least_difference")]
        min_difference: f64 = 0.1, 0.0..=1.0;
        /// The minimum fraction of air in a structure that is shown.
        #[serde(rename = "least_air")]
        min_air_fraction: f64 = 0.22, 0.0..=1.0;
        /// The minimum fraction of solid blocks in a structure that is shown.
        #[serde(rename = "least_solid")]
        min_solid_fraction: f64 = 0.32, 0.0..=1.0;
    }
}

section! {
    /// The initialisation and mutation of the networks that generate structures.
    pub struct NeatSettings {
        /// The number of hidden nodes of an initial network.
        hidden_nodes: u64 = 10, 0..=30;
        /// The probability that an initial network has each link from an input or to an output.
        link_probability: f64 = 0.5, 0.0..=1.0;
        /// Each offspring's mutation probabilities are multiplied by a log-uniform factor from this to 1.
        #[serde(rename = "gentlest")]
        min_mutation_scale: f64 = 0.05, 0.001..=1.0;
        /// The probability of each of the four structural mutations, of which an offspring has at most one.
        structure_probability: f64 = 0.2, 0.0..=0.25;
        /// The probability that a link's enabled flag is resampled.
        switch_probability: f64 = 0.25, 0.0..=1.0;
        /// The probability that a node's activation function is resampled.
        activation_probability: f64 = 0.1, 0.0..=1.0;
        /// The probability that a weight is perturbed.
        weight_probability: f64 = 0.8, 0.0..=1.0;
        /// The probability that a bias is perturbed.
        bias_probability: f64 = 0.7, 0.0..=1.0;
        /// The standard deviation of the perturbation of a weight or a bias.
        deviation: f64 = 0.5, 0.0..=100.0;
        /// The probability that a weight or a bias is resampled from a standard normal distribution.
        redraw_probability: f64 = 0.1, 0.0..=1.0;
        /// The maximum magnitude of a weight or a bias.
        limit: f64 = 1.0, 0.1..=100.0;
        /// The probability that a node's gain is perturbed. A gain starts at 1, and is clamped to the range 0 to 1.
        gain_probability: f64 = 0.05, 0.0..=1.0;
        /// The standard deviation of the perturbation of a gain.
        gain_deviation: f64 = 0.2, 0.0..=1.0;
        /// In the distance between two networks, the coefficient of the genes that only one has.
        disjoint_weight: f64 = 1.0, 0.0..=100.0;
        /// In the distance between two networks, the coefficient of the differences between matching genes.
        difference_weight: f64 = 0.6, 0.0..=100.0;
    }
}

section! {
    /// The minimum criterion and the genome distance of creatures.
    pub struct CreatureSettings {
        /// The minimum fitness, of 220 units, of a creature that is shown. A creature starts at 10.7.
        #[serde(rename = "least_distance")]
        min_distance: f64 = 40.0, 0.0..=220.0;
        /// The number of differing bits at which two genomes have a distance of 1.
        #[serde(rename = "bits_a_distance")]
        bits_per_unit_distance: u64 = 40, 1..=288;
    }
}

/// What is bred.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Deserialize,
    Serialize,
    strum::EnumString,
    strum::VariantNames,
    strum::EnumMessage,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// Minecraft structures.
    Structures,
    /// Creatures, each on a terrain.
    Creatures,
}

impl StructureSettings {
    /// The paper's encoding, size and blocks.
    pub fn from_paper() -> Self {
        let blocks = PAPER_BLOCKS.map(String::from).into();
        Self { encoding: Encoding::Paper, width: 5, height: 7, depth: 5, blocks, ..Self::default() }
    }

    /// Replaces Minecraft's other kinds of air with "air", which alone counts as empty.
    pub fn normalize_air(&mut self) {
        let is_air = |block: &str| matches!(block.split('[').next(), Some("air" | "cave_air" | "void_air"));
        self.blocks.iter_mut().filter(|block| is_air(block)).for_each(|block| *block = "air".into());
    }
}

impl BreedConfig {
    /// A preset's settings. The paper breeds no creatures, so for them its preset changes only the schedule.
    pub fn new(preset: Preset, kind: Kind) -> Self {
        let mut config = Self::default();
        if preset == Preset::Paper {
            config.schedule =
                ScheduleSettings { kind: Schedule::Paper, min_accuracy: 0.5, tries: 1, repeats: 0, ..config.schedule };
            config.neat.min_mutation_scale = 1.0;
            config.structure = StructureSettings::from_paper();
            config.estimator.kind =
                if kind == Kind::Structures { EstimatorKind::Network } else { EstimatorKind::Features };
        } else if kind == Kind::Structures {
            // `structure.least_difference` keeps the population diverse, and needs no species.
            config.species = SpeciesSettings { threshold: 1000.0, survival: 0.6, elites: 80, ..config.species };
            config.schedule.tries = 2;
        }
        config
    }

    /// Checks every range, and the constraints between settings.
    pub fn check(&self, kind: Kind) -> Result<(), ConfigError> {
        check_ranges(self)?;
        let StructureSettings {
            width, height, depth, symmetry, ref blocks, min_air_fraction, min_solid_fraction, ..
        } = self.structure;
        let air_count = blocks.iter().filter(|block| *block == "air").count();
        let (key, message) = match kind {
            _ if self.schedule.kind == Schedule::Adaptive && self.schedule.buffer < 96 => {
                ("schedule.buffer", "expected at least 96, as fewer labels cannot establish a preference")
            }
            Kind::Creatures if self.estimator.kind == EstimatorKind::Network => {
                ("estimator.kind", "\"network\" is for structures only")
            }
            Kind::Creatures => return Ok(()),
            _ if min_air_fraction + min_solid_fraction > 1.0 => {
                ("structure.least_air and structure.least_solid", "expected a sum of at most 1")
            }
            _ if air_count == 0 && min_air_fraction > 0.0 => {
                ("structure.blocks", "expected \"air\" among them, or a structure.least_air of 0")
            }
            _ if air_count == blocks.len() => ("structure.blocks", "expected a block other than \"air\""),
            _ if self.structure.encoding == Encoding::Paper && symmetry != Symmetry::Any => {
                ("structure.symmetry", "expected \"any\", as structure.encoding is \"paper\"")
            }
            _ if symmetry == Symmetry::QuarterTurn && width != depth => {
                ("structure.symmetry", "\"quarter-turn\" needs an equal width and depth")
            }
            _ if width * height * depth * self.population > MAX_CELLS => {
                ("population", "expected at most 4,194,304 cells in all its structures")
            }
            _ => return Ok(()),
        };
        Err(ConfigError::invalid_value(key, message))
    }
}
