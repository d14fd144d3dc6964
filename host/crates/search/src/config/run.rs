//! The settings of a run as a whole, and its presets.

use super::schema::section;
use super::settings::{check_ranges, impl_settings};
use super::{
    Aggregate, CUSTOM, ConfigError, ControllerKind, DimensionSettings, EmitterSettings, EmitterWeights,
    FITNESS_OBJECTIVE, GroundExtent, Initialization, LineageSettings, MapKind, Method, NslcSettings, ObjectiveName,
    PerAxis, PoetSettings, RetrialSettings, TerrainMutation, WorldSettings,
};

section! {
    /// The settings of a run. The defaults are those of [`Preset::Default`].
    pub struct Config {
        /// The seed of every random choice.
        seed: u64 = 2, 0..=i64::MAX as u64;
        /// The number of batches to evaluate. A longer run begins exactly as a shorter one.
        iterations: u64 = 1364, 1..=10_000_000;
        /// The number of episodes in each iteration.
        batch_size: u64 = 500, 1..=1_000_000;
        /// The search algorithm. The baselines "poet" and "nslc" select parents from their own population, and only record results in the map.
        method: Method = Method::MapElites;
        /// The quantity that solutions compete by: "distance" is the fitness, "speed" is in m/s, "efficiency" in m/kJ, and "climb" and "jump" in m. A program supplies "custom".
        objective: ObjectiveName = ObjectiveName(FITNESS_OBJECTIVE.into());
        /// With several fixed terrains, whether a creature's objective is its worst result or its mean.
        aggregate: Aggregate = Aggregate::Min;
        /// The first iteration. "random" is the paper's; in "primed" all oscillators have a high amplitude and one frequency, and the terrains vary more.
        #[serde(rename = "founders")]
        initialization: Initialization = Initialization::Primed;
        /// The controllers that the search evolves. "feedback" adds weighted sensor inputs to the paper's "sine".
        controller: ControllerKind = ControllerKind::Feedback;
        /// The part of a terrain that the measures, the difficulty and the found and solved lists describe: the ground that the creature "crossed", or the "whole" terrain as in the paper.
        ground: GroundExtent = GroundExtent::Crossed;
        /// The large mutation of a terrain's CPPN. "features" adds links, waves, steps, bumps and gaps; "perturbation" is the paper's mutation with a greater deviation.
        terrain_mutation: TerrainMutation = TerrainMutation::Features;
        /// The map's measures. "static" is the terrain's height and steepness, "dynamic" its CPPN's size and its novelty, "aurora" two learned from its latent code, "taste" its height and the probability that it is liked, and "body" the creature's modules and its time on the ground.
        map: MapKind = MapKind::Static;
        /// `[archive]`.
        archive: ArchiveSettings = Default::default();
        /// `[dimensions]`.
        dimensions: DimensionSettings = Default::default();
        /// `[autoencoder]`.
        autoencoder: AutoencoderSettings = Default::default();
        /// `[emitters]`.
        emitters: EmitterSettings = Default::default();
        /// `[lineages]`.
        lineages: LineageSettings = Default::default();
        /// `[retrials]`.
        retrials: RetrialSettings = Default::default();
        /// `[mutation]`.
        mutation: MutationSettings = Default::default();
        /// `[cppn]`.
        cppn: CppnSettings = Default::default();
        /// `[records]`.
        records: RecordSettings = Default::default();
        /// `[poet]`.
        poet: PoetSettings = Default::default();
        /// `[nslc]`.
        nslc: NslcSettings = Default::default();
        /// `[taste]`.
        #[serde(rename = "taste")]
        preference: PreferenceSettings = Default::default();
        /// `[world]`.
        world: WorldSettings = Default::default();
    }
}
impl_settings!(Config);

section! {
    /// The map of elites.
    pub struct ArchiveSettings {
        /// The number of bins along each dimension.
        bins: u64 = 25, 1..=1000;
        /// After the first iteration, a solution enters an empty cell only with a fitness above this.
        threshold: f64 = 100.0, 0.0..=220.0;
        /// The measure "steepness" is this factor times the mean step between heights, divided by 24 m.
        steepness_scale: u64 = 50, 1..=10_000;
    }
}

section! {
    /// The autoencoder of the learned measures.
    pub struct AutoencoderSettings {
        /// The measure "novelty" is this factor times the autoencoder's mean absolute error, divided by 24 m.
        error_scale: u64 = 5, 1..=10_000;
        /// The iterations between trainings of the autoencoder on the map's terrains. Each training rebins the map.
        interval: u64 = 100, 1..=10_000_000;
        /// The number of random terrains in the first training.
        initial_terrains: u64 = 500, 1..=100_000;
        /// The number of passes over the terrains in each training.
        epochs: u64 = 7500, 1..=1_000_000;
        /// Adam's learning rate.
        learning_rate: f64 = 0.001, 0.0..=0.1;
    }
}

section! {
    /// The paper's mutation.
    pub struct MutationSettings {
        /// The probability that each of a genome's 288 bits is flipped.
        bit_flip_probability: f64 = 0.025, 0.0..=1.0;
        /// The probability that the terrain is mutated together with the creature.
        terrain_probability: f64 = 0.2, 0.0..=1.0;
        /// The number of mutations of each terrain of the first iteration.
        initial_terrain_mutations: u64 = 10, 0..=1000;
    }
}

section! {
    /// The CPPNs that generate terrains.
    pub struct CppnSettings {
        /// The probability that a mutation splits a link with a new node.
        add_node_probability: f64 = 0.1, 0.0..=1.0;
        /// The probability that a mutation deletes a hidden node. With `add_node_probability` it sums to at most 1.
        delete_node_probability: f64 = 0.075, 0.0..=1.0;
        /// The probability that a mutation perturbs each weight and each bias.
        perturb_probability: f64 = 0.75, 0.0..=1.0;
        /// The standard deviation of the perturbation of a weight or a bias.
        perturb_deviation: f64 = 0.1, 0.0..=100.0;
        /// The standard deviation of a new network's weight.
        initial_weight_deviation: f64 = 0.25, 0.0..=100.0;
        /// The standard deviation of a new node's bias.
        initial_bias_deviation: f64 = 0.1, 0.0..=100.0;
        /// The maximum magnitude of a weight or a bias.
        weight_limit: f64 = 10.0, 1.0..=100.0;
    }
}

section! {
    /// The result archives, which record the evaluated solutions beside the map.
    pub struct RecordSettings {
        /// The number of bins along each dimension of the reference map, which has no threshold.
        reference_bins: u64 = 100, 1..=1000;
        /// A terrain can be listed as found if its fitness is above this.
        found_fitness: f64 = 0.0, 0.0..=220.0;
        /// The minimum distance between found terrains: the sum of their height differences, divided by 24 m.
        found_distance: f64 = 25.0, 0.0..=200.0;
        /// A terrain can be listed as solved if its fitness is above this. With ground = "crossed", a finished course always qualifies.
        solved_fitness: f64 = 220.0, 0.0..=220.0;
        /// The minimum distance between solved terrains, in the unit of `found_distance`.
        solved_distance: f64 = 2.5, 0.0..=200.0;
    }
}

section! {
    /// How a learned preference steers the search.
    pub struct PreferenceSettings {
        /// The fraction of its objective that a solution loses if the learned taste is certain that it is disliked.
        weight: f64 = 0.75, 0.0..=1.0;
    }
}

/// A named set of settings to start from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::EnumMessage)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Preset {
    /// What Ambler recommends.
    #[default]
    Default,
    /// The experiment of Norstein, Ellefsen and Glette (2022), or for breeding the paper on FEFFuL. It will not change.
    Paper,
}

impl From<Preset> for Config {
    fn from(preset: Preset) -> Self {
        let mut config = Self::default();
        if preset == Preset::Paper {
            (config.initialization, config.controller) = (Initialization::Random, ControllerKind::Sine);
            (config.ground, config.terrain_mutation) = (GroundExtent::Whole, TerrainMutation::Perturbation);
            config.emitters.weights = EmitterWeights::from_pairs(&[("mutation", 1.0)]);
            (config.lineages.count, config.records.solved_fitness) = (0, 200.0);
            config.emitters.min_pace = 0.0;
            let retrials = &mut config.retrials;
            (retrials.count, retrials.rounds, retrials.tie_rounds) = (0, 1, 1);
            (retrials.tilt, retrials.stretch, retrials.min_retained_fraction) = (0.0, 0.0, 0.92);
        }
        config
    }
}

impl Config {
    /// The name of each dimension's measure.
    pub fn get_measure_names(&self) -> PerAxis<&str> {
        self.dimensions.resolve_names(self.map)
    }

    /// The number of bins along each dimension.
    pub fn get_bin_counts(&self) -> PerAxis<u32> {
        let DimensionSettings { first_bins, second_bins, third_bins, fourth_bins, .. } = self.dimensions;
        let counts =
            [first_bins, second_bins, third_bins, fourth_bins].into_iter().take(self.get_measure_names().len());
        counts.map(|count| if count == 0 { self.archive.bins } else { count } as u32).collect()
    }

    /// The number of bins along the dimension of the measure `name`.
    pub(crate) fn find_bin_count(&self, name: &str) -> u64 {
        let axis = self.get_measure_names().iter().position(|other| *other == name);
        axis.map_or(self.archive.bins, |axis| self.get_bin_counts()[axis].into())
    }

    /// Whether the metrics and the charts show the objective in place of the fitness.
    pub fn reports_objective(&self) -> bool {
        self.objective.0 != FITNESS_OBJECTIVE || self.aggregate == Aggregate::Mean
    }

    /// Checks every range, and the constraints between settings.
    pub fn check(&self) -> Result<(), ConfigError> {
        check_ranges(self)?;
        let structural = self.cppn.add_node_probability + self.cppn.delete_node_probability;
        if structural > 1.0 {
            let keys = "cppn.add_node_probability and cppn.delete_node_probability";
            return Err(ConfigError::invalid_value(keys, format!("expected a sum of at most 1, found {structural}")));
        }
        let ranges = [
            ("dimensions.least_difficulty", self.dimensions.min_difficulty, self.dimensions.max_difficulty),
            ("poet.least_fitness", self.poet.min_fitness, self.poet.max_fitness),
        ];
        if let Some((key, min, max)) = ranges.into_iter().find(|(_, min, max)| max - min < 1.0) {
            let message = format!("expected at least 1 below `{}` = {max}, found {min}", key.replace("least", "most"));
            return Err(ConfigError::invalid_value(key, message));
        }
        let names = self.get_measure_names();
        if names.len() == 2 && self.dimensions.fourth.0 != "auto" {
            return Err(ConfigError::invalid_value("dimensions.fourth", "this needs `dimensions.third`"));
        }
        if let Some(axis) = (1..names.len()).find(|&axis| names[axis] != CUSTOM && names[..axis].contains(&names[axis]))
        {
            let message = format!("expected different measures, found {:?} twice", names[axis]);
            return Err(ConfigError::invalid_value("dimensions", message));
        }
        Ok(())
    }
}
