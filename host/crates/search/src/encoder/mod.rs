//! The networks behind the learned measures.

mod projection;

use ambler_kernel::Terrain;
pub(crate) use projection::Projection;

use crate::learn::Autoencoder;
use crate::solution::MeasureValue;

/// Computes a terrain's learned measures.
#[derive(Clone, Debug)]
pub struct DescriptorEncoder {
    /// Its reconstruction error is the terrain's novelty.
    pub autoencoder: Autoencoder,
    /// Maps the latent code to two measures, if the map has a latent one.
    pub(crate) projection: Option<Projection>,
}

impl DescriptorEncoder {
    /// Returns `None` unless `weights` is a network. `projection` is from [`encode_projection`](Self::encode_projection).
    pub fn from_bytes(weights: &[u8], projection: Option<&[u8]>) -> Option<Self> {
        let projection = projection.map(postcard::from_bytes).transpose().ok()?;
        Some(Self { autoencoder: Autoencoder::from_bytes(weights)?, projection })
    }

    /// The projection in postcard, if there is one.
    pub fn encode_projection(&self) -> Option<Vec<u8>> {
        self.projection.as_ref().map(|projection| postcard::to_vec(projection).expect("a projection is plain numbers"))
    }

    pub(crate) fn project_terrain(&self, terrain: &Terrain) -> [MeasureValue; 2] {
        let projection = self.projection.as_ref().expect("latent measures are trained with a projection");
        projection.project(&self.autoencoder.network().encode(terrain))
    }
}
