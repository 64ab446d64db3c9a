//! Naming blocks by id and by anchor, and the ids that writes give out.

use remora_document::prose::{Page, Rewrite, Selector, Target};
use remora_protocol::{Code, Coded};

use crate::support::*;

fn sample() -> Page {
    html(r#"<h1 id="h">Fish &amp; <em>chips</em></h1><ul><li><p id="a">Same</p></li><li><p id="b">Same</p></li></ul><p id="c">a &lt; b</p><p id="twin">One</p><p id="twin">Two</p><p>No id</p>"#)
        .blocks
        .into()
}

fn write(target: Option<Target<'_>>, markdown: &str) -> Result<String, Code> {
    let written = Rewrite { content: &md(markdown), target }.apply(&sample(), None);
    written.map(|written| bare(&written.page)).map_err(|error| error.code())
}

fn range<'a>(from: &'a str, until: &'a str) -> Option<Target<'a>> {
    by_id(from).map(|target| Target { until: by_id(until).map(|it| it.from), ..target })
}

#[test]
fn an_anchor_is_a_blocks_whole_text_as_plain_text_or_html() {
    for anchor in ["Fish & chips", " Fish\n&amp; <em>chips</em>"] {
        assert!(
            write(by_anchor(anchor), "Plain").unwrap().starts_with(r#"<p id="h">Plain</p><ul>"#)
        );
    }
    assert!(write(by_anchor("a < b"), "x").unwrap().contains(r#"<p id="c">x</p>"#));
    assert!(write(by_anchor("No id"), "Found").unwrap().ends_with("<p>Found</p>"));
}

#[test]
fn what_is_missing_or_ambiguous_is_refused() {
    let both =
        Some(Target { from: Selector { id: Some("a"), anchor: Some("Other") }, until: None });
    for (target, code) in [
        (by_anchor("Fish"), Code::AnchorNotFound),
        (by_anchor("Same"), Code::AnchorAmbiguous),
        (by_anchor(" "), Code::AnchorEmpty),
        (by_id(""), Code::IdNotFound),
        (by_id("twin"), Code::IdAmbiguous),
        (both, Code::IdAnchorMismatch),
        (range("a", "b"), Code::AnchorRange),
        (range("c", "h"), Code::AnchorRange),
    ] {
        assert_eq!(write(target, "x"), Err(code));
    }
}

#[test]
fn a_block_is_replaced_inside_its_parent_and_the_first_new_block_takes_its_id() {
    assert!(
        write(by_id("b"), "## New\n\nSame")
            .unwrap()
            .contains(r#"<li><p></p><h2 id="b">New</h2><p>Same</p></li>"#)
    );
    assert!(write(by_id("b"), "").unwrap().contains("<li><p></p></li></ul>"));
    assert!(
        write(range("h", "c"), "All").unwrap().starts_with(r#"<p id="h">All</p><p id="twin">"#)
    );
}

#[test]
fn an_id_that_the_page_already_has_is_not_given_out_again() {
    let content = html(r#"<p id="h">x</p><p id="mine">y</p>"#);
    let written = Rewrite { content: &content, target: by_id("c") }.apply(&sample(), None).unwrap();
    assert!(bare(&written.page).contains(r#"</ul><p>x</p><p id="mine">y</p>"#));
}

#[test]
fn a_page_write_that_changes_something_tells_twins_apart() {
    let sent = to_html(&sample());
    assert_eq!(rewrite(&sample(), &html(&sent)), sample());
    assert!(
        bare(&rewrite(&sample(), &html(&sent.replace("Fish", "Eel"))))
            .ends_with(r#"<p id="twin">One</p><p>Two</p><p>No id</p>"#)
    );
}
