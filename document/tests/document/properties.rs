//! What holds for any page, on seeded random ones.

use fastrand::Rng;
use remora_document::Draft;
use remora_document::prose::schema::is_valid;
use remora_document::prose::{Block, Format, Page};

use crate::generate::{self, mangle, pick};
use crate::support::*;

fn seeds() -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("REMORA_SEEDS").map_or(300, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

fn assert_valid(seed: u64, blocks: &[Block]) {
    let mut ids = std::collections::HashSet::new();
    for block in blocks {
        assert!(block.kind().is_block() && is_valid(block), "seed {seed}: {}", to_html(blocks));
        block.visit(&mut |node| {
            let is_addressed =
                !node.kind().is_addressable() || node.id().is_some_and(|id| ids.insert(id));
            assert!(is_addressed, "seed {seed}: {}", to_html(blocks));
        });
    }
}

fn words(blocks: &[Block]) -> String {
    blocks
        .iter()
        .flat_map(|block| block.text().split_whitespace().map(str::to_owned).collect::<Vec<_>>())
        .collect()
}

#[test]
fn the_diff_turns_any_page_into_any_other() {
    for (seed, mut rng) in seeds() {
        let (mut draft, mut editor) = (Draft::default(), Draft::default());
        let mut source = generate::page(&mut rng);
        for _ in 0..4 {
            let wanted = Page::from(html(&source).blocks);
            if let Some(update) = set(&mut draft, &wanted) {
                editor.apply(&update).unwrap();
            }
            assert!(get(&mut draft) == wanted, "seed {seed}: {}", to_html(&get(&mut draft)));
            assert_eq!(get(&mut editor).revision(), wanted.revision(), "seed {seed}");
            assert!(set(&mut draft, &wanted).is_none(), "seed {seed}");
            source =
                if rng.u8(..4) == 0 { generate::page(&mut rng) } else { mangle(&mut rng, &source) };
        }
    }
}

#[test]
fn everything_written_is_valid_under_the_schema() {
    for (seed, mut rng) in seeds() {
        let base = page(&html(&generate::page(&mut rng)));
        assert_valid(seed, &base);
        let mut edit = |format: Format| {
            let text = mangle(&mut rng, &format.write(&base));
            if format == Format::Html { html(&text) } else { md(&text) }
        };
        let current = rewrite(&base, &edit(Format::Html));
        assert_valid(seed, &current);
        for content in [edit(Format::Html), edit(Format::Markdown)] {
            assert_valid(seed, &rewrite(&base, &content));
            if let Ok(merged) = write_from(&base, &content, &current) {
                assert_valid(seed, &merged.page);
            }
        }
    }
}

#[test]
fn writing_back_what_was_read_changes_nothing() {
    for (seed, mut rng) in seeds() {
        let base = page(&html(&generate::page(&mut rng)));
        let unnamed = remora_document::prose::Content::parse(&to_html(&base), None).unwrap();
        for content in [html(&to_html(&base)), md(&to_md(&base)), unnamed] {
            assert_eq!(to_html(&rewrite(&base, &content)), to_html(&base), "seed {seed}");
            assert!(content.fixes.is_empty(), "seed {seed}: {:?}\n{}", content.fixes, to_md(&base));
        }
    }
}

#[test]
fn markdown_carries_every_word() {
    for (seed, mut rng) in seeds() {
        let base = page(&html(&generate::page(&mut rng)));
        assert_eq!(words(&md(&to_md(&base)).blocks), words(&base), "seed {seed}\n{}", to_md(&base));
    }
}

#[test]
fn changing_one_word_in_markdown_changes_that_word_alone() {
    for (seed, mut rng) in seeds() {
        let source = generate::page(&mut rng).replacen(" shark ", " before ", 1);
        let base = page(&html(&source));
        let written = rewrite(&base, &md(&to_md(&base).replace("before", "after")));
        assert_eq!(
            to_html(&written),
            to_html(&base).replace("before", "after"),
            "seed {seed}\n{}",
            to_md(&base)
        );
    }
}

/// Paragraphs of distinct words, in which each word is changed by one side at most.
#[test]
fn a_merge_keeps_both_sides_disjoint_edits() {
    for (seed, mut rng) in seeds() {
        // The page as it was, as the person leaves it, as the agent sends it, and with both edits.
        let mut versions: [String; 4] = Default::default();
        let mut add = |side: usize, old: &str, new: &str| {
            for (version, text) in versions.iter_mut().enumerate() {
                text.push_str(if version == side || version == 3 { new } else { old });
            }
        };
        for block in 0..rng.usize(1..8) {
            let (open, close) = pick(
                &mut rng,
                &[
                    ("<p>", "</p>"),
                    ("<h2>", "</h2>"),
                    ("<ul><li><p>", "</p></li></ul>"),
                    ("<blockquote><p>", "</p></blockquote>"),
                ],
            );
            match rng.u8(..8) {
                0 => add(rng.usize(1..3), "", &format!("<p>added{block}</p>")),
                1 => add(rng.usize(1..3), &format!("<pre><code>removed{block}</code></pre>"), ""),
                _ => {}
            }
            add(0, open, open);
            for word in 0..rng.usize(1..6) {
                let fixed = format!("a{block}x{word} b{block}x{word} ");
                add(0, &fixed, &fixed);
                let old = format!("c{block}x{word}");
                let new = pick(
                    &mut rng,
                    &[
                        "new",
                        "🦈",
                        "漢字",
                        "<strong>bold</strong>",
                        "$ more",
                        "<em>$</em>",
                        "$<br>next",
                    ],
                );
                if rng.bool() {
                    add(rng.usize(1..3), &old, &new.replace('$', &old))
                } else {
                    add(0, &old, &old)
                }
                add(0, " and ", " and ");
            }
            add(0, &format!("end{close}"), &format!("end{close}"));
        }
        let [old, by_person, by_agent, by_both] = versions.map(|text| html(&text));
        let base = page(&old);
        let current = rewrite(&base, &by_person);
        for content in [md(&to_md(&by_agent.blocks)), by_agent] {
            let merged = write_from(&base, &content, &current)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert_eq!(bare(&merged.page), bare(&by_both.blocks), "seed {seed}");
        }
    }
}

#[test]
fn input_text_is_in_the_document_or_in_the_fixes() {
    let wrappers = [
        "kbd",
        "table",
        "ul",
        "li",
        "tr",
        "td",
        "figure",
        "figcaption",
        "script",
        "select",
        "pre",
        "dl",
        "h2",
        "x-y",
        "div data-gallery",
        "span data-field",
        "template",
        "caption",
    ];
    for (seed, mut rng) in seeds() {
        let mut source = String::new();
        for word in 0..12 {
            let tag = pick(&mut rng, &wrappers);
            let close = tag.split(' ').next().unwrap();
            source +=
                &pick(&mut rng, &["<$>", "<$>", "</%>", ""]).replace('$', tag).replace('%', close);
            source += &format!(" w{word}w ");
        }
        let content = html(&source);
        let text = words(&content.blocks);
        let is_whole = (0..12).all(|word| text.contains(&format!("w{word}w")));
        let names_a_loss = actions(&content).iter().any(|(action, _)| {
            matches!(
                action,
                remora_document::Action::RemovedElement | remora_document::Action::StrippedAtomText
            )
        });
        assert!(is_whole || names_a_loss, "seed {seed}: {source}\n{}", to_html(&content.blocks));
        assert_valid(seed, &page(&content));
    }
}
