//! Rasterising the SVG that this crate generates.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

/// PNG pixels per SVG pixel, which gives 288 DPI.
const PNG_SCALE: f32 = 3.0;

/// Resolves every font to an embedded one, so that images are identical on cluster nodes, which often have no fonts.
#[derive(Default)]
struct EmbeddedFont {
    missing_characters: Mutex<BTreeSet<char>>,
}

impl FontResolver for EmbeddedFont {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, character: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        self.missing_characters.lock().insert(character);
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans_condensed::regular(), 0))
    }
}

/// A character that the font lacks is drawn as its code point, because all such characters would look alike.
pub(super) fn rasterize(svg: &str, scale: f32) -> Pixmap {
    let font = EmbeddedFont::default();
    let resolvers = Resolvers { font: &font, ..Resolvers::default() };
    let tree = Tree::from_str(svg, &Options::default(), &resolvers).expect("Ambler writes valid SVG");
    if let Some(&character) =
        font.missing_characters.lock().iter().find(|&&other| !other.is_ascii() && svg.contains(other))
    {
        return rasterize(&svg.replace(character, &format!("U+{:04X} ", u32::from(character))), scale);
    }
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| (side * scale).ceil() as u32);
    let mut pixmap = Pixmap::new(width, height).expect("the SVG's width and height are positive");
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    pixmap
}

pub(super) fn render_png(svg: &str) -> Vec<u8> {
    rasterize(svg, PNG_SCALE).encode_png().expect("writing to memory does not fail")
}
