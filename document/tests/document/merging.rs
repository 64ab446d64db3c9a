//! An agent writes from an older read while a person edits.

use remora_document::prose::{Basis, Belief, Page, ProseError, Removed, Rewrite};

use crate::support::*;

/// The page after both, as Markdown.
fn after(base: &str, by_person: &str, by_agent: &str) -> Result<String, ProseError> {
    let base = page(&md(base));
    Ok(to_md(&write_from(&base, &md(by_agent), &rewrite(&base, &md(by_person)))?.page))
}

#[track_caller]
fn assert_merges(base: &str, by_person: &str, by_agent: &str, expected: &str) {
    assert_eq!(after(base, by_person, by_agent).unwrap(), expected);
}

#[track_caller]
fn assert_conflicts(base: &str, by_person: &str, by_agent: &str, shown: &str) {
    let error = after(base, by_person, by_agent).unwrap_err();
    assert!(
        matches!(error, ProseError::Conflict { .. }) && error.to_string().contains(shown),
        "{error}"
    );
}

#[test]
fn edits_to_one_paragraph_both_survive() {
    assert_merges(
        "Ship on Monday.",
        "Ship it on Monday morning.",
        "Ship on Friday.",
        "Ship it on Friday morning.",
    );
    assert_merges(
        "今日は晴れ🦈です",
        "今日は晴れ🦈🐟です",
        "明日は晴れ🦈です",
        "明日は晴れ🦈🐟です",
    );
    assert_merges("Done.", "Done. Mine.", "Done. Yours.", "Done. Mine. Yours.");
    assert_merges("a slow boat", "a **slow boat**", "a fast boat", "a **fast boat**");
}

#[test]
fn the_same_change_on_both_sides_lands_once() {
    assert_merges(
        "a b c\n\nz",
        "a x c\n\nnew\n\nz",
        "a x c\n\nnew\n\nz end",
        "a x c\n\nnew\n\nz end",
    );
}

#[test]
fn the_same_words_conflict() {
    assert_conflicts("Ship on Monday.", "Ship on Tuesday.", "Ship on Friday.", "Ship on Tuesday.");
    assert_conflicts(
        "One.\n\nKeep this.\n\nTwo.",
        "One.\n\nKeep this. Really.\n\nTwo.",
        "One.\n\nTwo.",
        "Really.",
    );
    assert_conflicts("One.\n\nDrop this now.", "One.", "One.\n\nDrop this later.", "no longer has");
    assert_conflicts(
        "- a\n- keep this\n\nEnd",
        "- a\n- keep this too\n\nEnd",
        "End",
        "keep this too",
    );
}

#[test]
fn typing_follows_a_block_that_the_agent_moved_or_retyped() {
    assert_merges(
        "A a.\n\nB b.\n\nC c.",
        "A a typed.\n\nB b.\n\nC c.",
        "B b.\n\nC c.\n\nA a.",
        "B b.\n\nC c.\n\nA a typed.",
    );
    assert_merges("The plan", "The new plan", "## The plan", "## The new plan");
    assert_merges("- a b\n- c d", "- a b x\n- c d", "1. a b\n2. c d", "1. a b x\n2. c d");
}

#[test]
fn a_split_or_join_is_not_a_conflict() {
    let (whole, split) = ("One two three. Four five six.", "One two three.\n\nFour five six.");
    assert_merges(whole, split, "One two three. Four 5 six.", "One two three.\n\nFour 5 six.");
    assert_merges(whole, split, "One 2 three. Four five six.", "One 2 three.\n\nFour five six.");
    assert_merges(split, whole, "One two three.\n\nFour 5 six.", "One two three. Four 5 six.");
    assert_merges(
        whole,
        "One two three. Four five six. Seven.",
        split,
        "One two three.\n\nFour five six. Seven.",
    );
}

#[test]
fn a_new_row_and_a_new_column_conflict_rather_than_misplace_cells() {
    let table = |rows: &[&str]| {
        format!(
            "{}\n{}\n{}",
            rows[0],
            rows[0].replace(char::is_alphabetic, "-"),
            rows[1..].join("\n")
        )
    };
    let base = table(&["|a|c|", "|d|f|"]);
    assert_conflicts(
        &base,
        &table(&["|a|b|c|", "|d|e|f|"]),
        &table(&["|a|c|", "|d|f|", "|g|i|"]),
        "a b c",
    );
}

#[test]
fn what_markdown_cannot_say_survives_a_markdown_write() {
    let styled = r#"<p id="a" style="text-align: center"><span style="color: red">One two three</span></p><p id="b"></p><p id="c"><u>End</u></p>"#;
    let written = rewrite(&page(&html(styled)), &md("One 2 three\n\nEnd"));
    assert_eq!(to_html(&written), styled.replace("two", "2"));
}

#[test]
fn the_blank_line_of_a_new_page_does_not_linger() {
    assert_eq!(bare(&rewrite(&page(&html("<p></p>")), &md("# Title"))), "<h1>Title</h1>");
}

#[test]
fn two_writes_with_no_read_between_keep_the_persons_words() {
    let base = page(&md("Ship on Monday.\n\nRisks: none."));
    let current = rewrite(&base, &md("Ship on Monday.\n\nRisks: none so far."));
    let first = write_from(&base, &md("Ship on Friday.\n\nRisks: none."), &current).unwrap();
    assert!(first.merged);
    let Belief::Other(believed) = first.believed else { panic!("it never saw her words") };
    let second =
        write_from(&believed.into(), &md("Ship today.\n\nRisks: none."), &first.page.into());
    assert_eq!(to_md(&second.unwrap().page), "Ship today.\n\nRisks: none so far.");
}

#[test]
fn one_agents_read_does_not_expose_anothers_stale_write() {
    let first = page(&md("Ship on Monday.\n\nRisks: none."));
    let second = rewrite(&first, &md("Ship on Monday.\n\nRisks: none so.\n\nAsk Mira."));
    let third = rewrite(&second, &md("Ship on Monday.\n\nRisks: none so far.\n\nAsk Mira."));
    let basis = Basis {
        news: vec![(second.clone(), third.clone()), (first, second)],
        ..Basis::of(third.clone())
    };
    let write =
        |text| Rewrite { content: &md(text), target: None }.apply(&third, Some(&basis)).unwrap();

    let stale = write("Ship on Friday.\n\nRisks: none.\n\nBudget approved.");
    assert_eq!(
        to_md(&stale.page),
        "Ship on Friday.\n\nRisks: none so far.\n\nBudget approved.\n\nAsk Mira."
    );
    assert_eq!(stale.spared.len(), 2);

    let informed = "Ship on Monday.\n\nRisks: none yet.\n\nAsk Mira today.";
    assert_eq!((to_md(&write(informed).page).as_str(), write(informed).spared), (informed, vec![]));
}

#[test]
fn a_write_to_one_block_merges_with_typing_in_it() {
    let base = page(&html(r#"<p id="a">Ship on Monday.</p>"#));
    let current = rewrite(&base, &md("Ship on Monday. Or not."));
    let basis = Basis::of(base);
    let written = Rewrite { content: &md("Ship on Friday."), target: by_id("a") }
        .apply(&current, Some(&basis));
    assert_eq!(to_html(&written.unwrap().page), r#"<p id="a">Ship on Friday. Or not.</p>"#);
}

#[test]
fn a_blind_write_can_list_what_it_removed() {
    let old: Page = page(&md("Stays.\n\n- Goes away.\n\nGrows.\n\nLoses a word."));
    let removed = Removed::between(&old, &rewrite(&old, &md("Stays.\n\nGrows more.\n\nLoses a.")));
    assert_eq!(Vec::from_iter(removed.iter().map(|it| &it.text)), ["Goes away.", "Loses a word."]);
}
