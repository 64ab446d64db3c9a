//! CSS colours. Only what is parsed here reaches a picture, so a colour can hold no markup.

pub(crate) use csscolorparser::Color as Colour;

pub(crate) const INK: Colour = Colour::new(0.11, 0.14, 0.2, 1.0);
pub(crate) const LINE: Colour = Colour::new(0.33, 0.39, 0.48, 1.0);
pub(crate) const PAPER: Colour = Colour::new(1.0, 1.0, 1.0, 1.0);

/// The value that leaves the choice of colour to whoever draws.
pub const AUTO: &str = "auto";

/// A colour as it is stored, or `None` if browsers would not take `text` for one.
pub fn normalise(text: &str) -> Option<String> {
    let text = text.trim();
    match text.to_ascii_lowercase().as_str() {
        AUTO => Some(AUTO.into()),
        "none" => Some("transparent".into()),
        _ if text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            text.parse().ok().map(|_: Colour| format!("#{text}"))
        }
        _ => text.parse().ok().map(|_: Colour| text.into()),
    }
}

/// What is painted for a stored value, if anything.
pub(crate) fn paint(stored: Option<&str>, auto: Colour) -> Option<Colour> {
    stored.map(|text| text.parse().unwrap_or(auto))
}

/// Ink or paper, whichever reads better on `fill`.
pub(crate) fn contrasting(fill: Option<&Colour>) -> Colour {
    let brightness = |it: &Colour| (0.299 * it.r + 0.587 * it.g + 0.114 * it.b) * it.a + 1.0 - it.a;
    if fill.is_some_and(|fill| brightness(fill) < 0.56) { PAPER } else { INK }
}
