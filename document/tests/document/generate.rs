//! Seeded random HTML that uses the whole schema.

use fastrand::Rng;

const WORDS: [&str; 30] = [
    "tide",
    "reef",
    "shark",
    "swims",
    "under",
    "the",
    "a",
    "boat",
    "slowly",
    "naïve",
    "Привет",
    "漢字",
    "かな",
    "🦈",
    "👩‍👩‍👧",
    "x_y",
    "2*3",
    "&lt;b&gt;",
    "&amp;",
    "$5",
    "#1",
    "1.",
    "-",
    "[z]",
    "`",
    "a|b",
    "end.",
    "(so)",
    "{{",
    "\\",
];

const MARKS: [(&str, &str); 10] = [
    ("<strong>", "</strong>"),
    ("<em>", "</em>"),
    ("<u>", "</u>"),
    ("<s>", "</s>"),
    ("<code>", "</code>"),
    ("<sup>", "</sup>"),
    ("<mark>", "</mark>"),
    ("<span style=\"color: #c00\">", "</span>"),
    ("<a href=\"https://example.org/a_(b)\">", "</a>"),
    ("<a href=\"/b\" title=\"B\">", "</a>"),
];

const ATOMS: [&str; 5] = [
    "<br>",
    "<span data-field data-name=\"Who\"></span>",
    "<span data-math-inline data-latex=\"x^2\"></span>",
    "<span data-citation data-ref-id=\"li20\" data-label=\"(Li)\"></span>",
    "<span data-file-ref data-blob-ref=\"blob://1\" data-file-name=\"a.pdf\"></span>",
];

pub fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

fn several(rng: &mut Rng, most: usize, mut one: impl FnMut(&mut Rng) -> String) -> String {
    (0..rng.usize(1..=most)).map(|_| one(rng)).collect()
}

fn text(rng: &mut Rng, depth: u8) -> String {
    several(rng, 5, |rng| match rng.u8(..12) {
        0 if depth == 0 => pick(rng, &ATOMS).to_owned(),
        1..=3 if depth < 2 => {
            let (open, close) = pick(rng, &MARKS);
            format!("{open}{}{close}", text(rng, depth + 1))
        }
        4 => pick(rng, &WORDS).to_owned(),
        _ => format!("{} ", pick(rng, &WORDS)),
    })
}

fn block(rng: &mut Rng, depth: u8) -> String {
    let inner = |rng: &mut Rng| several(rng, 2, |rng| block(rng, depth + 1));
    match rng.u8(..if depth < 2 { 22 } else { 14 }) {
        0 => "<p></p>".to_owned(),
        1 => format!("<h{0}>{1}</h{0}>", rng.u8(1..=6), text(rng, 0)),
        2 => format!("<pre><code class=\"language-rs\">{}\n\n  x</code></pre>", pick(rng, &WORDS)),
        3 => pick(
            rng,
            &[
                "<hr>",
                "<img src=\"a.png\" alt=\"A\" width=\"20\">",
                "<div data-math-block data-latex=\"a+b\"></div>",
            ],
        )
        .to_owned(),
        4 => format!("<p style=\"text-align: center\">{}</p>", text(rng, 0)),
        5..=13 => format!("<p>{}</p>", text(rng, 0)),
        14 => format!("<blockquote>{}</blockquote>", inner(rng)),
        15 => format!("<div data-callout data-variant=\"tip\">{}</div>", inner(rng)),
        16 | 17 => {
            let (open, close) = pick(rng, &[("<ul>", "</ul>"), ("<ol start=\"3\">", "</ol>")]);
            format!("{open}{}{close}", several(rng, 3, |rng| format!("<li>{}</li>", inner(rng))))
        }
        18 => {
            let item = |rng: &mut Rng| {
                format!(
                    "<li data-type=\"taskItem\" data-checked=\"{}\">{}</li>",
                    rng.bool(),
                    inner(rng)
                )
            };
            format!("<ul data-type=\"taskList\">{}</ul>", several(rng, 3, item))
        }
        19 => {
            format!("<figure><img src=\"b.png\"><figcaption>{}</figcaption></figure>", text(rng, 0))
        }
        _ => {
            let is_plain = rng.bool();
            let cell = |rng: &mut Rng| match is_plain {
                true => format!("<td colwidth=\"90\">{}</td>", text(rng, 0)),
                false => format!(
                    "<td {}>{}</td>",
                    pick(rng, &["", "", "colspan=2", "rowspan=2"]),
                    inner(rng)
                ),
            };
            format!(
                "<table>{}</table>",
                several(rng, 3, |rng| format!("<tr>{}</tr>", several(rng, 3, cell)))
            )
        }
    }
}

pub fn page(rng: &mut Rng) -> String {
    several(rng, 8, |rng| block(rng, 0))
}

/// `html` with a few stretches cut out, repeated elsewhere or replaced, wherever they fall.
pub fn mangle(rng: &mut Rng, html: &str) -> String {
    let mut pieces = Vec::from_iter(html.split_inclusive(['>', ' ']).map(str::to_owned));
    for _ in 0..rng.usize(1..5) {
        let start = rng.usize(..=pieces.len());
        let range = start..pieces.len().min(start + rng.usize(..6));
        match rng.u8(..4) {
            0 => drop(pieces.drain(range)),
            1 => {
                let copy = pieces[range].concat();
                pieces.insert(rng.usize(..=pieces.len()), copy);
            }
            2 => pieces.insert(start, text(rng, 0)),
            _ => pieces.insert(start, block(rng, 1)),
        }
    }
    pieces.concat()
}
