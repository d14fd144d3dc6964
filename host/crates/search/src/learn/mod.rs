//! Machine learning models whose training gives bit-identical results on every machine.
//!
//! IEEE 754 specifies every floating-point operation that is used here. Three more rules ensure determinism:
//!
//! - Summation order is fixed. SIMD lanes and threads span outputs, or shards that depend only on the data.
//! - A product is always rounded before it is added. Not every processor has fused multiply-add.
//! - No function comes from the platform's math library.

mod adam;
mod autoencoder;
mod boosting;
mod conv3d;
mod dataset;
mod ensemble;
mod layers;
mod logistic;
mod matmul;
mod matrix;
mod mlp;
mod resnet;
mod score;

pub use autoencoder::{Autoencoder, TrainedAutoencoder, train_autoencoder};
pub(crate) use ensemble::Ensemble;
pub use resnet::{ResNet3d, Voxels};
pub use score::Score;
