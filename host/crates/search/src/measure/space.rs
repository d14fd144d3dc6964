//! Finding a solution's measures and its cell.

use ambler_kernel::Real;
use ambler_kernel::episode::{Behaviour, End, Outcome, World};

use super::registry::{find_measure, list_measures};
use super::{Axis, EvaluatedEpisode, Measure};
use crate::archive::{Archives, Cell, ExtensionInfo};
use crate::config::{Config, PerAxis};
use crate::encoder::DescriptorEncoder;
use crate::solution::{EvaluatedSolution, MeasureValue, MeasuredGround, TerrainGenotype};

/// The measures of a map at one time in a run. Learned measures change with each training of the encoder.
#[derive(Clone, Copy)]
pub struct MeasureSpace<'a> {
    pub(crate) config: &'a Config,
    pub(crate) encoder: Option<&'a DescriptorEncoder>,
    /// Each is `Some`, as a `PerAxis` needs a default.
    measures: PerAxis<Option<&'static dyn Measure>>,
    bins: PerAxis<u32>,
    world: World,
}

impl<'a> MeasureSpace<'a> {
    /// `config` must be valid. Learned measures need the `encoder`.
    pub fn new(config: &'a Config, encoder: Option<&'a DescriptorEncoder>) -> Self {
        let measures = list_measures(config).map(|entry| Some(entry.2)).collect();
        Self { config, encoder, measures, bins: config.get_bin_counts(), world: config.world.to_world() }
    }

    /// The space of `archives` after their last iteration.
    pub fn from_archives(config: &'a Config, archives: &'a Archives) -> Self {
        Self::new(config, archives.encoder.as_ref())
    }

    /// The space of the reference map.
    pub fn for_reference(config: &'a Config) -> Self {
        let measures = ["height", "steepness"].map(|name| Some(find_measure(name).2)).into_iter().collect();
        Self { measures, ..Self::new(config, None) }
    }

    /// The axes, of which those that `extensions` define replace the built-in ones.
    pub fn describe_axes(&self, extensions: &[ExtensionInfo]) -> Vec<Axis> {
        let mut axes: Vec<_> = self.measures.iter().flatten().map(|measure| measure.describe(self.config)).collect();
        for extension in extensions {
            if let ExtensionInfo::Measure { axis, name, from, to } = extension {
                axes[usize::from(*axis)] = Axis::new(name, "", [*from, *to]);
            }
        }
        axes
    }

    /// The position of `solution` along each dimension of the run's own map.
    pub fn compute_measures(&self, solution: &EvaluatedSolution) -> PerAxis<MeasureValue> {
        self.compute_on_terrain(solution, &solution.terrain, &solution.ground)
    }

    /// The cell of `solution` in the run's own map.
    pub fn find_cell(&self, solution: &EvaluatedSolution) -> Cell {
        self.to_cell(self.compute_measures(solution))
    }

    /// The cell if the creature of `solution` behaved as it did, but reached `fitness` on `terrain`.
    pub fn predict_cell(&self, solution: &EvaluatedSolution, terrain: &TerrainGenotype, fitness: Real) -> Cell {
        self.to_cell(self.compute_on_terrain(
            solution,
            terrain,
            &MeasuredGround::new(terrain, fitness, self.config.ground),
        ))
    }

    fn to_cell(self, measures: PerAxis<MeasureValue>) -> Cell {
        measures.iter().zip(self.bins).map(|(measure, bins)| measure.to_bin(bins)).collect()
    }

    fn compute_on_terrain(
        &self,
        solution: &EvaluatedSolution,
        terrain: &TerrainGenotype,
        ground: &MeasuredGround,
    ) -> PerAxis<MeasureValue> {
        // Measures of the behaviour are recorded, so those that are computed here read only the stored fields.
        let &EvaluatedSolution { ref genome, fitness, steps, modules, liking, .. } = solution;
        let outcome =
            Outcome { fitness, steps, modules, end: End::Timeout, digest: 0, behaviour: Behaviour::default() };
        let Self { config, encoder, world, .. } = *self;
        let episodes = [EvaluatedEpisode {
            genome,
            terrain,
            ground,
            world,
            outcome,
            liking,
            config,
            encoder,
            latent: Default::default(),
        }];
        let compute = |measure: &dyn Measure| measure.compute(&episodes).expect("built-in measures do not fail")[0];
        let measures = self.measures.into_iter().flatten().zip(solution.recorded_measures);
        measures.map(|(measure, recorded)| recorded.unwrap_or_else(|| compute(measure))).collect()
    }
}
