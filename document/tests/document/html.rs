//! HTML in and out.

use remora_document::Action::*;
use remora_document::prose::schema::MAX_DEPTH;
use remora_document::prose::{Block, Content, Format, ProseError};

use crate::support::*;

#[track_caller]
fn assert_cleanly_reads(input: &str, expected: &str) {
    let content = html(input);
    assert_eq!((to_html(&content.blocks).as_str(), actions(&content)), (expected, vec![]));
}

#[test]
fn every_node_and_mark_reads_back_as_it_was_written() {
    for canonical in include_str!("every_node.html").lines() {
        assert_cleanly_reads(canonical, canonical);
    }
}

#[test]
fn the_editors_synonyms_and_styles_become_marks() {
    assert_cleanly_reads(
        "<b>a</b><i>b</i><del>c</del>",
        "<p><strong>a</strong><em>b</em><s>c</s></p>",
    );
    assert_cleanly_reads(
        r#"<b style="font-weight:normal">a<span style="FONT-WEIGHT: 700; font-style:italic">b</span></b>"#,
        "<p>a<strong><em>b</em></strong></p>",
    );
    assert_cleanly_reads(
        r#"<span style="text-decoration:underline line-through;vertical-align:super">a</span>"#,
        "<p><u><s><sup>a</sup></s></u></p>",
    );
}

#[test]
fn the_editors_own_html_is_seen_through() {
    assert_cleanly_reads(
        r#"<ul data-type="taskList" class="x"><li data-checked="true" data-type="taskItem"><label><input type="checkbox" checked><span></span></label><div><p>a</p></div></li></ul>"#,
        r#"<ul data-type="taskList"><li data-type="taskItem" data-checked="true"><p>a</p></li></ul>"#,
    );
    assert_cleanly_reads(
        r#"<div class="wrap"><table><colgroup><col></colgroup><tbody><tr><td colspan="1">a</td></tr></tbody></table></div>"#,
        "<table><tr><td><p>a</p></td></tr></table>",
    );
}

#[test]
fn white_space_collapses_outside_code() {
    assert_cleanly_reads(
        "\u{feff}<p> a \r\n <b> b </b> </p>\r\n\r\n<pre>a\r\n  b</pre>",
        "<p>a <strong>b</strong></p><pre><code>a\n  b</code></pre>",
    );
}

#[test]
fn content_that_an_editor_would_delete_is_made_valid() {
    assert_cleanly_reads(
        "<ul><li><h2>a</h2></li><ul><li>b</li></ul></ul><ol></ol>",
        "<ul><li><p></p><h2>a</h2><ul><li><p>b</p></li></ul></li></ul>",
    );
    assert_cleanly_reads(
        "<li>a</li><li>b</li><blockquote></blockquote>",
        "<ul><li><p>a</p></li><li><p>b</p></li></ul><blockquote><p></p></blockquote>",
    );
    assert_cleanly_reads(
        r#"<figure><img src="a"></figure>"#,
        r#"<figure><img src="a"><figcaption></figcaption></figure>"#,
    );
}

#[test]
fn losses_are_named_with_their_place_and_count() {
    let content = html(
        "<p>a</p><blockquote><kbd>b</kbd><kbd>c</kbd><table><tr><td>1<td>2<tr><td>3</table></blockquote><script>x</script>",
    );
    let fixes = Vec::from_iter(
        content.fixes.iter().map(|fix| (fix.action, fix.path.as_deref().unwrap(), fix.count)),
    );
    assert_eq!(
        fixes,
        [
            (UnwrappedElement, "1/blockquote", 2),
            (RebuiltTable, "1/blockquote/table", 1),
            (RemovedElement, "2/paragraph", 1)
        ]
    );

    let content =
        html(r#"<p id="a">b<img src="c">d<img><span data-field data-name="e">f</span></p>"#);
    assert_eq!(
        to_html(&content.blocks),
        r#"<p id="a">b</p><img src="c"><p>d<span data-field data-name="e"></span></p>"#
    );
    assert_eq!(
        actions(&content),
        [(Dropped, "image"), (StrippedAtomText, "fieldRef"), (Unwrapped, "image")]
    );
}

#[test]
fn text_stays_text() {
    let content = html(
        r#"<a href=" Java&#9;Script:alert(1)">a</a><span style="color: url(x)">&lt;i&gt;</span><img src="&quot;><x">"#,
    );
    assert_eq!(to_html(&content.blocks), r#"<p>a&lt;i&gt;</p><img src="&quot;&gt;&lt;x">"#);
    assert_eq!(actions(&content), [(UnwrappedElement, "a")]);
}

#[test]
fn deep_nesting_is_flattened_and_keeps_its_text() {
    fn depth(block: &Block) -> usize {
        1 + block.children().iter().map(depth).max().unwrap_or(0)
    }
    for open in ["<blockquote>", "<ul><li>", "<table><tr><td>", "<div>", "<b>"] {
        let content = html(&(open.repeat(20_000) + "deep"));
        assert!(content.blocks.iter().all(|block| depth(block) <= MAX_DEPTH), "{open}");
        assert!(content.blocks.iter().any(|block| block.text().contains("deep")), "{open}");
        assert!(actions(&content).contains(&(Dropped, "element")), "{open}");
    }
    assert!(to_html(&md(&(">".repeat(100_000) + " deep")).blocks).contains("deep"));
}

#[test]
fn a_few_bytes_cannot_become_millions_of_cells() {
    let content =
        html(&format!("<table><tr>{}{}</table>", "<td>a".repeat(2000), "<tr><td>b".repeat(2000)));
    assert_eq!((content.blocks.len(), actions(&content)), (4000, vec![(Dropped, "table")]));
}

#[test]
fn a_write_may_be_one_mebibyte() {
    assert!(Content::parse(&"a".repeat(1 << 20), Some(Format::Html)).is_ok());
    assert!(matches!(
        Content::parse(&"a".repeat((1 << 20) + 1), None),
        Err(ProseError::TooLarge(_))
    ));
}
