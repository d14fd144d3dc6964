//! Building, checking and flashing the firmware's images.

mod boards;
mod flash;
mod image;
mod uf2;

pub use boards::{BOARDS, Board};
pub use flash::build_image;
pub(super) use flash::flash_image;
pub use image::Image;
