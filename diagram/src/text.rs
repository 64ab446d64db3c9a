//! Measuring and wrapping text with the fonts that pictures are drawn in.

use std::sync::LazyLock;

use skrifa::charmap::Charmap;
use skrifa::instance::{LocationRef, Size as FontSize};
use skrifa::metrics::GlyphMetrics;
use skrifa::{FontRef, MetadataProvider};
use unicode_linebreak::{BreakOpportunity, linebreaks};

use crate::Size;

/// The size of a label that states none.
pub const LABEL_SIZE: f64 = 14.0;

/// The height of a line, in font sizes.
pub(crate) const LEADING: f64 = 1.3;

/// Inter, and DejaVu Sans for the scripts and symbols that it lacks.
pub(crate) fn fonts() -> [&'static [u8]; 2] {
    [include_bytes!("../fonts/Inter-Regular.otf"), dejavu::sans::regular()]
}

/// In font sizes, or `None` if no font has the character.
fn advance(character: char) -> Option<f64> {
    static FACES: LazyLock<Vec<(Charmap<'_>, GlyphMetrics<'_>)>> = LazyLock::new(|| {
        let faces = fonts().into_iter().flat_map(FontRef::new);
        let size = FontSize::new(1000.0);
        faces.map(|it| (it.charmap(), it.glyph_metrics(size, LocationRef::default()))).collect()
    });
    let in_face = |(map, metrics): &(Charmap<'_>, GlyphMetrics<'_>)| {
        metrics.advance_width(map.map(character)?).map(|it| f64::from(it) / 1000.0)
    };
    if character.is_whitespace() {
        in_face(FACES.first()?).or(Some(0.3))
    } else {
        FACES.iter().find_map(in_face)
    }
}

/// Whether a PNG can show the character.
pub(crate) fn is_drawable(character: char) -> bool {
    advance(character).is_some()
}

/// The fonts lack ideographs and most emoji, which are square in the fonts that have them.
fn width(text: &str) -> f64 {
    text.chars().map(|character| advance(character).unwrap_or(1.05)).sum()
}

/// Text, broken into lines.
#[derive(Debug, Default)]
pub struct Wrapped<'a> {
    /// Without their trailing space.
    pub lines: Vec<&'a str>,
    /// The room that they take.
    pub size: Size,
}

/// Breaks `text` where Unicode allows. A word that is wider than `max_width` is not broken.
pub fn wrap(text: &str, font_size: f64, max_width: f64) -> Wrapped<'_> {
    let mut lines = Vec::new();
    let (mut start, mut end, mut used) = (0, 0, 0.0);
    for (at, opportunity) in linebreaks(text) {
        let word = &text[end..at];
        if end > start && (used + width(word.trim_end())) * font_size > max_width + 0.01 {
            lines.push(text[start..end].trim_end());
            (start, used) = (end, 0.0);
        }
        (end, used) = (at, used + width(word));
        if opportunity == BreakOpportunity::Mandatory {
            lines.push(text[start..end].trim_end());
            (start, used) = (end, 0.0);
        }
    }
    let w = lines.iter().map(|line| width(line) * font_size).fold(0.0, f64::max);
    Wrapped { size: Size { w, h: lines.len() as f64 * font_size * LEADING }, lines }
}

/// Wraps a label that has no box yet: at `usual_width`, or wider if that would make it tall.
pub(crate) fn wrap_freely(text: &str, font_size: f64, usual_width: f64) -> Wrapped<'_> {
    let area = width(text) * font_size * font_size * LEADING;
    wrap(text, font_size, usual_width.max((area * 2.5).sqrt()))
}
