//! The parameters of an environment, and the episode that each seed gives.

use std::sync::Arc;

use ambler_kernel::{Real, Terrain};
use ambler_search::episode::{CreatureSpec, EpisodeSpec, World};
use ambler_search::{Random, StreamId};

use super::EnvironmentError;

/// One second. An episode that ends within an action keeps moving for the rest of it, and must stay in range.
const MAX_FRAME_SKIP: u32 = 50;

/// Rough ground has a random height up to this many metres at every `ROUGH_KNOT_SPACING`th point.
const ROUGH_HEIGHT: f64 = 0.5;
const ROUGH_KNOT_SPACING: usize = 3;

/// Where each episode's terrain comes from.
#[derive(Clone, Debug)]
pub enum TerrainSource {
    /// A new one for each episode, with straight slopes between random heights of up to 0.5 m every 1.4 m.
    Rough,
    /// One of these, drawn uniformly.
    Choice(Vec<Arc<Terrain>>),
}

/// The parameters of an environment.
#[derive(Clone, Debug)]
pub struct EnvironmentSpec {
    /// The body, with at least one joint. Its controllers are not used.
    pub creature: CreatureSpec,
    /// The terrains.
    pub terrains: TerrainSource,
    /// The physics and the episode's rules.
    pub world: World,
    /// The number of physics steps for which each action holds, from 1 to 50.
    pub frame_skip: u32,
    /// The greatest random rotation of the creature at the start, from 0 to 0.25 rad.
    pub start_tilt: f64,
}

impl EnvironmentSpec {
    /// `creature` on rough ground in the default world, with one step for each action and a tilt of up to 0.05 rad.
    pub fn new(creature: impl Into<CreatureSpec>) -> Self {
        Self {
            creature: creature.into(),
            terrains: TerrainSource::Rough,
            world: World::default(),
            frame_skip: 1,
            start_tilt: 0.05,
        }
    }

    pub(super) fn check(&self) -> Result<(), EnvironmentError> {
        let (parameter, expected) = match &self.terrains {
            TerrainSource::Choice(terrains) if terrains.is_empty() => ("terrain", "at least one".into()),
            _ if self.creature.to_definition().modules().len() < 2 => {
                ("creature", "at least two modules, to have a joint".into())
            }
            _ if !(1..=MAX_FRAME_SKIP).contains(&self.frame_skip) => {
                ("frame_skip", format!("1 to {MAX_FRAME_SKIP}, found {}", self.frame_skip))
            }
            _ if !(0.0..=World::MAX_TILT.into()).contains(&self.start_tilt) => {
                ("start_tilt", format!("0 to {} rad, found {}", World::MAX_TILT, self.start_tilt))
            }
            _ => return Ok(()),
        };
        Err(EnvironmentError::InvalidParameter { parameter, expected })
    }

    /// The episode with the index `episode` of the environment with `seed`.
    pub(super) fn generate_episode(&self, seed: u64, episode: u64) -> EpisodeSpec {
        let random = &mut Random::new([seed, episode, 0], StreamId::Reset);
        let tilt = Real::from_num(self.start_tilt * random.draw_uniform(-1.0, 1.0));
        let terrain = match &self.terrains {
            TerrainSource::Rough => generate_rough_terrain(random).into(),
            TerrainSource::Choice(terrains) => terrains[random.draw_index(terrains.len())].clone(),
        };
        // The lift keeps a module 4 m from the root above the pad.
        EpisodeSpec::new(self.creature.clone(), terrain, World { tilt, lift: 4 * tilt.abs(), ..self.world })
    }
}

fn generate_rough_terrain(random: &mut Random) -> Terrain {
    let knots: [f64; Terrain::POINTS / ROUGH_KNOT_SPACING + 2] =
        std::array::from_fn(|knot| if knot == 0 { 0.0 } else { random.draw_uniform(0.0, ROUGH_HEIGHT) });
    let heights: [Real; Terrain::POINTS] = std::array::from_fn(|point| {
        let (knot, fraction) =
            (point / ROUGH_KNOT_SPACING, (point % ROUGH_KNOT_SPACING) as f64 / ROUGH_KNOT_SPACING as f64);
        Real::from_num(knots[knot] + (knots[knot + 1] - knots[knot]) * fraction)
    });
    Terrain::new(&heights).expect("the heights are from 0 to `ROUGH_HEIGHT`")
}
