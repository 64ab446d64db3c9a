//! Markdown as models write it.

use remora_document::Action::*;

use crate::support::*;

#[track_caller]
fn assert_cleanly_reads(input: &str, expected: &str) {
    for saved in [input.to_owned(), format!("\u{feff}{}\r\n\r\n", input.replace('\n', "\r\n"))] {
        let content = md(&saved);
        assert_eq!((to_html(&content.blocks).as_str(), actions(&content)), (expected, vec![]));
    }
}

#[test]
fn tables_tasks_and_strikethrough() {
    assert_cleanly_reads(
        "| a | b |\n|---|--:|\n| ~~c~~ | d\\|e |",
        r#"<table><tr><th scope="col"><p>a</p></th><th scope="col" style="text-align: right"><p>b</p></th></tr><tr><td><p><s>c</s></p></td><td style="text-align: right"><p>d|e</p></td></tr></table>"#,
    );
    assert_cleanly_reads(
        "- [x] a\n- b\n\nafter",
        r#"<ul data-type="taskList"><li data-type="taskItem" data-checked="true"><p>a</p></li></ul><ul><li><p>b</p></li></ul><p>after</p>"#,
    );
}

#[test]
fn alerts_become_callouts() {
    assert_cleanly_reads(
        "> [!WARNING]\n> Hot.",
        r#"<div data-callout data-variant="warning"><p>Hot.</p></div>"#,
    );
    assert_cleanly_reads(
        "> [!caution] Mind\n> Hot.",
        r#"<div data-callout data-variant="danger"><p><strong>Mind</strong></p><p>Hot.</p></div>"#,
    );
}

#[test]
fn dollars_are_formulas_unless_they_are_prices() {
    let block = r#"<div data-math-block data-latex="a_1 * b_2"></div>"#;
    assert_cleanly_reads("$$a_1 * b_2$$", block);
    assert_cleanly_reads("So:\n$$\na_1 * b_2\n$$\nSee?", &format!("<p>So:</p>{block}<p>See?</p>"));
    assert_cleanly_reads(
        "$x^2$ costs $5 or $9, 3$ or 4$",
        r#"<p><span data-math-inline data-latex="x^2"></span> costs $5 or $9, 3$ or 4$</p>"#,
    );
}

#[test]
fn generics_in_a_sentence_stay_text() {
    assert_cleanly_reads(
        "A List<String>, a Vec<u8> or Promise<Object>, Box<B> and <b>bold</b>.<br>Next",
        "<p>A List&lt;String&gt;, a Vec&lt;u8&gt; or Promise&lt;Object&gt;, Box&lt;B&gt; and <strong>bold</strong>.<br>Next</p>",
    );
    let content = md("Run cd <folder> first");
    assert_eq!(
        (content.blocks[0].text().as_str(), actions(&content)),
        ("Run cd <folder> first", vec![(KeptAsText, "text")])
    );
}

#[test]
fn footnotes_stay_readable() {
    let content = md("Claim.[^src]\n\n[^src]: Proof.\n[^spare]: Unused.");
    assert_eq!(
        to_html(&content.blocks),
        "<p>Claim.<sup>[src]</sup></p><p><sup>[src]</sup> Proof.</p><p><sup>[spare]</sup> Unused.</p>"
    );
}

#[test]
fn titles_empty_items_and_items_that_start_with_code_survive() {
    assert_cleanly_reads("[a](/ü \"T\")", r#"<p><a href="/ü" title="T">a</a></p>"#);
    assert_cleanly_reads(
        "-\n- ```\n  a\n  ```",
        "<ul><li><p></p></li><li><p></p><pre><code>a</code></pre></li></ul>",
    );
}

#[test]
fn fields_are_expanded_outside_code() {
    assert_cleanly_reads(
        "{{ Who }} `{{Who}}` \\{{Who}}",
        r#"<p><span data-field data-name="Who"></span> <code>{{Who}}</code> {{Who}}</p>"#,
    );
}

#[test]
fn cells_beyond_the_header_are_kept_and_reported() {
    let content = md("| a |\n|---|\n| b | c |");
    assert_eq!(
        (content.blocks[0].text().as_str(), actions(&content)),
        ("a\nb | c", vec![(RebuiltTable, "table")])
    );
}

#[test]
fn ordinary_markdown_is_written_as_it_was_read() {
    let text = "# Plan\n\nShip **now**, *maybe* with `a_b` and [docs](https://example.org/x).\n\n\
        - one\n  - two\n- three\n\n1) first\n2) second\n\n> [!TIP]\n> Costs $5 & more.\n\n\
        | a | b |\n| --- | --: |\n| 1 | $x$ |\n\n```rust\nlet x = 1;\n```";
    assert_eq!(to_md(&md(text).blocks), text);
}
