//! Colour for code, as classes that start with `hl-`.

use std::sync::LazyLock;
use std::time::Instant;

use syntect::html::{ClassStyle, ClassedHTMLGenerator};
use syntect::parsing::SyntaxSet;

use crate::prose::Node;

/// Grammars backtrack, so a longer line could take very long.
const LONGEST_LINE: usize = 1000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// A code block's text as HTML, unless its language is unknown or the `deadline` passes.
pub fn highlight(code: &Node, deadline: Instant) -> Option<String> {
    let token = match &*code.attrs().text("language")?.to_lowercase() {
        "shell" | "console" => "sh".into(),
        "jsx" | "mjs" | "cjs" => "tsx".into(),
        "jsonc" | "json5" => "json".into(),
        other => other.to_owned(),
    };
    let (grammar, style) =
        (GRAMMARS.find_syntax_by_token(&token)?, ClassStyle::SpacedPrefixed { prefix: "hl-" });
    let mut html = ClassedHTMLGenerator::new_with_class_style(grammar, &GRAMMARS, style);
    for line in (code.text() + "\n").split_inclusive('\n') {
        if line.len() > LONGEST_LINE || Instant::now() > deadline {
            return None;
        }
        html.parse_html_for_line_which_includes_newline(line).ok()?;
    }
    Some(html.finalize())
}
