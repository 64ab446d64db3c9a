//! Citations and the bibliography in a style, through hayagriva.

use std::panic::catch_unwind;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use hayagriva::archive::{ArchivedStyle, locales};
use hayagriva::citationberg::taxonomy::Locator;
use hayagriva::citationberg::{self, FontStyle, FontWeight, IndependentStyle, Locale};
use hayagriva::{
    BibliographyDriver, BibliographyRequest, CitationItem, CitationRequest, ElemChild,
    LocatorPayload, SpecificLocator,
};
use serde_json::{Value, json};

use super::{Style, csl};
use crate::prose::{Attrs, Block, Inline, Kind, Node};

/// A reference's id, and the place in it that is cited, which may be empty.
pub type Cite = (String, String);

/// What a document's citations and bibliography say.
#[derive(Default)]
pub struct Formatted {
    pub labels: HashMap<Cite, String>,
    /// One paragraph for each reference, in the style's order, and whether that one is cited.
    pub entries: Vec<(Block, bool)>,
}

#[derive(PartialEq)]
struct Input {
    style: Style,
    library: Vec<(String, Value)>,
    cites: Vec<Cite>,
}

/// Formats, and keeps the result until something that it rests on changes.
#[derive(Default)]
pub struct Formatter(Option<(Input, Arc<Formatted>)>);

impl Formatter {
    /// `cites` are in the order in which they first appear. All of `library` is listed.
    pub fn format(
        &mut self,
        style: Style,
        library: Vec<(String, Value)>,
        cites: Vec<Cite>,
    ) -> Arc<Formatted> {
        let input = Input { style, library, cites };
        self.0.take_if(|(known, _)| *known != input);
        let format = || {
            // One odd item must not make the document unreadable.
            let formatted = catch_unwind(|| render(&input)).unwrap_or_default();
            (input, Arc::new(formatted))
        };
        self.0.get_or_insert_with(format).1.clone()
    }
}

fn render(Input { style, library, cites }: &Input) -> Formatted {
    static LOCALES: LazyLock<Vec<Locale>> = LazyLock::new(locales);

    let style = rules(*style);
    let items =
        HashMap::from_iter(library.iter().filter_map(|(id, it)| Some((id, csl::narrow(id, it)?))));
    let cites = Vec::from_iter(cites.iter().filter_map(|cite| Some((cite, items.get(&cite.0)?))));
    let is_cited = foldhash::HashSet::from_iter(cites.iter().map(|((id, _), _)| id));
    let cited =
        cites.iter().map(|((_, place), item)| CitationItem::with_locator(*item, locator(place)));
    let others =
        library.iter().filter(|(id, _)| !is_cited.contains(id)).filter_map(|(id, _)| items.get(id));
    let mut driver = BibliographyDriver::new();
    for item in cited.chain(others.map(CitationItem::with_entry)) {
        driver.citation(CitationRequest::from_items(vec![item], style, &LOCALES));
    }
    let rendered = driver.finish(BibliographyRequest::new(style, None, &LOCALES));

    let labels = cites
        .iter()
        .zip(rendered.citations)
        .map(|((cite, _), it)| ((*cite).clone(), paragraph(&it.citation.0).text()));
    let entries = rendered.bibliography.into_iter().flat_map(|it| it.items).map(|item| {
        let number =
            item.first_field.into_iter().flat_map(|it| [it, ElemChild::Markup(" ".into())]);
        (paragraph(&Vec::from_iter(number.chain(item.content.0))), is_cited.contains(&item.key))
    });
    Formatted { labels: labels.collect(), entries: entries.collect() }
}

fn rules(style: Style) -> &'static IndependentStyle {
    static RULES: [OnceLock<IndependentStyle>; 4] = [const { OnceLock::new() }; 4];

    let archived = match style {
        Style::Apa => ArchivedStyle::AmericanPsychologicalAssociation,
        Style::Mla => ArchivedStyle::ModernLanguageAssociation,
        Style::Chicago => ArchivedStyle::ChicagoAuthorDate,
        // hayagriva's plain Vancouver drops the authors.
        Style::Vancouver => ArchivedStyle::ElsevierVancouver,
    };
    RULES[style as usize].get_or_init(|| match archived.get() {
        citationberg::Style::Independent(rules) => rules,
        citationberg::Style::Dependent(_) => unreachable!("all four stand alone"),
    })
}

/// Pages are left to the style, which may or may not write `p.` before them.
fn locator(place: &str) -> Option<SpecificLocator<'_>> {
    let bare = ["pp.", "p.", "pages", "page"].iter().find_map(|label| place.strip_prefix(label));
    let bare = bare.unwrap_or(place).trim();
    let is_page = bare.starts_with(|c: char| c.is_ascii_digit());
    let (kind, text) = if is_page { (Locator::Page, bare) } else { (Locator::Custom, place) };
    (!text.is_empty()).then_some(SpecificLocator(kind, LocatorPayload::Str(text)))
}

/// hayagriva's own HTML escapes nothing, so its tree becomes one of ours.
fn paragraph(children: &[ElemChild]) -> Block {
    fn append(children: &[ElemChild], line: &mut Vec<Inline>) {
        for child in children {
            let (run, link) = match child {
                ElemChild::Text(run) => (run, None),
                ElemChild::Link { text, url } => (text, Some(json!({ "href": url }))),
                ElemChild::Elem(element) => {
                    append(&element.children.0, line);
                    continue;
                }
                ElemChild::Markup(text) => {
                    Inline::push_text(line, text, Attrs::EMPTY);
                    continue;
                }
                ElemChild::Transparent { .. } => continue,
            };
            let marks = Attrs::default()
                .with("link", link)
                .with("italic", (run.formatting.font_style == FontStyle::Italic).then(|| json!({})))
                .with("bold", (run.formatting.font_weight == FontWeight::Bold).then(|| json!({})));
            Inline::push_text(line, &run.text, &marks);
        }
    }
    let mut line = Vec::new();
    append(children, &mut line);
    // hayagriva keeps the comma before a month that the date lacks, as in "(2020,)".
    for inline in &mut line {
        if let Inline::Text(text, _) = inline {
            *text = text.replace(",)", ")");
        }
    }
    Node::textblock(Kind::Paragraph, Attrs::default(), line)
}
