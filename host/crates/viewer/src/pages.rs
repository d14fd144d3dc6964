//! The HTML, CSS and JavaScript files, which are embedded in the binary.

#[derive(rust_embed::Embed)]
#[folder = "pages"]
pub struct Pages;

/// Panics if no embedded file has this `name`.
pub fn get_page(name: &str) -> String {
    String::from_utf8_lossy_owned(Pages::get(name).expect("the file is in `pages`").data.into_owned())
}
