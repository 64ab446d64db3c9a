//! Seeded pages that are shaped like real ones: sections, marked text, lists, code and tables.

/// A word that stands once, in a paragraph in the middle of the page.
pub const MARKER: &str = "landmark";

const WORDS: &str = "the relay stores each edit before another editor sees it and a tool reads \
    what people have typed while agents write long plans with tables lists risks owners dates \
    budgets queues retries servers clients versions reviews of design for release in order to";

/// Markdown that comes to about `bytes` as HTML.
pub fn markdown(bytes: usize, seed: u64) -> String {
    /// What a block's tags and id add.
    const OVERHEAD: usize = 30;

    let (mut random, vocabulary) =
        (fastrand::Rng::with_seed(seed), Vec::from_iter(WORDS.split(' ')));
    let mut words = |least: usize, most: usize| {
        let count = random.usize(least..=most);
        Vec::from_iter((0..count).filter_map(|_| random.choice(&vocabulary).copied())).join(" ")
    };
    let (mut sections, mut size) = (Vec::new(), 0);
    while size < bytes {
        let mut section = format!("## {}\n\n", words(2, 5));
        for _ in 0..4 {
            section += &format!("{} **{}** {}.\n\n", words(10, 40), words(1, 3), words(10, 40));
        }
        section += &match sections.len() % 3 {
            0 => format!(
                "| Item | Count |\n|---|---|\n| {} | 1 |\n| {} | 2 |\n\n",
                words(1, 3),
                words(1, 3)
            ),
            1 => format!(
                "- {}\n- [{}](https://example.org)\n- {}\n\n",
                words(3, 9),
                words(2, 4),
                words(3, 9)
            ),
            _ => format!("```sh\n{}\n{}\n```\n\n", words(3, 9), words(3, 9)),
        };
        size += section.len() + OVERHEAD * 12;
        sections.push(section);
    }
    let middle = sections.len() / 2;
    sections[middle] += &format!("This {MARKER} is here.\n\n");
    sections.concat()
}
