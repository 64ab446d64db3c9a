//! A page as SVG, and that as PNG.

mod svg;

use std::sync::{Arc, LazyLock};

use remora_protocol::Refusal;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, FontdbResolver, ImageHrefResolver, fontdb};
use serde_json::Value;

use crate::{Form, Point, Rect, Shape, Size, text};

const MARGIN: f64 = 24.0;

/// Shapes from back to front, each as it is stored and as it is understood.
pub struct Picture<'a> {
    shapes: Vec<(&'a Value, &'a Shape)>,
    /// The part of the canvas that it shows.
    pub view: Rect,
}

impl<'a> Picture<'a> {
    /// A picture of `region`, or else of all the shapes.
    pub fn new(mut shapes: Vec<(&'a Value, &'a Shape)>, region: Option<Rect>) -> Self {
        shapes.retain(|(_, it)| it.is_visible && !matches!(it.form, Form::Group(_)));
        shapes.retain(|(_, it)| {
            region.is_none_or(|region| it.extent().grown(MARGIN).overlaps(region))
        });
        let all = || {
            Rect::enclosing(shapes.iter().map(|(_, it)| it.extent()))
                .unwrap_or_default()
                .grown(MARGIN)
        };
        Self { view: region.unwrap_or_else(all), shapes }
    }

    /// The bytes of a PNG, and its size: twice the view's, or less to stay within `longest` pixels.
    pub fn png(&self, longest: u32) -> Result<(Vec<u8>, [u32; 2]), Refusal> {
        static FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| {
            FontdbResolver::new(|| {
                let mut database = fontdb::Database::new();
                for font in text::fonts() {
                    database.load_font_source(fontdb::Source::Binary(Arc::new(font)));
                }
                database
            })
        });
        let failure = |error: String| {
            Refusal::invalid(format!(
                "The area cannot be drawn ({error}); name a region that is at least 1 wide and high, near the shapes."
            ))
        };
        // The default would read files.
        let image_href =
            ImageHrefResolver { resolve_string: Box::new(|_, _, _| None), ..Default::default() };
        let resolvers = usvg::Resolvers { image_href, font: &*FONTS };
        let Size { w, h } = self.view.size();
        let scale = (f64::from(longest) / w.max(h)).min(2.0);
        let tree = usvg::Tree::from_str(&svg::write(self, scale), &Default::default(), &resolvers);
        let size = [w, h].map(|length| (length * scale).round().max(1.0) as u32);
        let mut pixels =
            Pixmap::new(size[0], size[1]).ok_or_else(|| failure("it has no size".into()))?;
        let transform = Transform::from_scale(scale as f32, scale as f32);
        resvg::render(
            &tree.map_err(|it| failure(it.to_string()))?,
            transform,
            &mut pixels.as_mut(),
        );
        Ok((pixels.encode_png().map_err(|it| failure(it.to_string()))?, size))
    }

    /// One `svg` element, which refers to nothing outside itself.
    pub fn svg(&self) -> String {
        svg::write(self, f64::INFINITY)
    }
}

impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", crate::rounded(self.x), crate::rounded(self.y))
    }
}
