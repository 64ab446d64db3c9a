//! What fields, citations and bibliographies say just now.
//!
//! The Y.Doc holds only a cache of that, which goes stale, so every read works it out again.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::{Value, json};
use yrs::ReadTxn;

use crate::pages::Surface;
use crate::prose::{Attrs, Block, Content, Inline, Kind, Node, Tally, html, map};
use crate::references::{self, Cite, Formatted, LIBRARY};
use crate::{Action, Edit, Fix, fields};

const CITING: [Kind; 2] = [Kind::CitationInline, Kind::Bibliography];
pub(crate) const LABELLED: [Kind; 3] = [Kind::FieldRef, CITING[0], CITING[1]];

/// Editors work these fields out themselves.
pub(crate) const COMPUTED_FIELDS: [&str; 2] = ["today", "now"];

impl Edit<'_, '_> {
    /// `blocks`, with every label up to date.
    pub fn labelled<'b>(&mut self, blocks: &'b [Block]) -> Cow<'b, [Block]> {
        self.labelled_with(blocks, None)
    }

    /// The same while one page, given by its id, is about to be replaced.
    pub(crate) fn labelled_with<'b>(
        &mut self,
        blocks: &'b [Block],
        pending: Option<(&str, &[Block])>,
    ) -> Cow<'b, [Block]> {
        let tally = Tally::from_iter(blocks.iter().map(|block| block.tally()));
        if !tally.has(&LABELLED) {
            return blocks.into();
        }
        let formatted = if tally.has(&CITING) { self.citations(pending) } else { Arc::default() };
        let label = |atom: &Block| {
            let label = match atom.kind() {
                Kind::FieldRef => {
                    fields::get(self.txn, atom.attrs().text("name").unwrap_or_default())
                }
                Kind::CitationInline => formatted.labels.get(&cite_of(atom)).cloned(),
                _ => None,
            };
            label.map_or_else(|| atom.clone(), |label| atom.with_attr("label", label))
        };
        let mut relabel = |leaf: &Block| match leaf.kind() {
            Kind::Bibliography => {
                vec![leaf.with_attr("bibHtml", html::write(&formatted.listed_by(leaf)))]
            }
            _ => vec![map::inlines(leaf, |it| {
                it.atom().map_or_else(|| it.clone(), |atom| Inline::Atom(label(atom)))
            })],
        };
        map::leaves(blocks, &|tally| tally.has(&LABELLED), &mut relabel).into()
    }

    /// Numbers and letters depend on everything that is cited, on any page.
    pub(crate) fn citations(&mut self, pending: Option<(&str, &[Block])>) -> Arc<Formatted> {
        let (mut cites, mut seen, mut lists_all) = (Vec::new(), HashSet::default(), false);
        let mut note = |atom: &Node, _: &Node| match atom.kind() {
            Kind::Bibliography => lists_all |= lists_everything(atom),
            _ => cites.extend(Some(cite_of(atom)).filter(|cite| seen.insert(cite.clone()))),
        };
        for page in Surface::Prose.pages(self.txn) {
            let stored = self.prose(&page.id);
            let blocks = pending.filter(|(id, _)| *id == page.id).map_or(&*stored, |(_, new)| new);
            blocks.iter().for_each(|block| block.visit_atoms(&CITING, &mut note));
        }
        let ids = HashSet::from_iter(cites.iter().map(|(id, _)| id));
        let mut library = LIBRARY.read(self.txn);
        library.retain(|(id, _)| lists_all || ids.contains(id));
        let style = references::style(self.txn).unwrap_or_default();
        self.caches.formatter.format(style, library, cites)
    }

    /// What each citation says, and as HTML what a bibliography of either scope does.
    pub fn citation_texts(&mut self) -> Value {
        let formatted = self.citations(None);
        let labels = formatted.labels.iter().map(
            |((id, locator), label)| json!({ "refId": id, "locator": locator, "label": label }),
        );
        let list =
            |scope: &str| {
                html::write(&formatted.listed_by(&Node::leaf(
                    Kind::Bibliography,
                    Attrs::default().with("scope", scope),
                )))
            };
        json!({ "labels": Value::from_iter(labels), "cited": list("cited"), "all": list("all") })
    }

    /// Puts fields' values into the addresses in `content`, and reports the names that mean nothing.
    pub fn resolve(&self, mut content: Content) -> Content {
        let mut unknown = Vec::new();
        let has_field =
            |name: &str| COMPUTED_FIELDS.contains(&name) || fields::get(self.txn, name).is_some();
        let mut check = |atom: &Block| {
            let (name, id) = (atom.attrs().text("name").unwrap_or_default(), cite_of(atom).0);
            match atom.kind() {
                Kind::FieldRef if !has_field(name) => unknown.push(unknown_field(name)),
                Kind::CitationInline if LIBRARY.get(self.txn, &id).is_none() => {
                    let reason =
                        format!("There is no reference {id:?} yet; add it with add_reference.");
                    unknown.push(Fix::new(Action::Unresolved, atom.kind().name(), reason));
                    // Without a label, an editor would show nothing at all.
                    return atom.with_attr(
                        "label",
                        atom.attrs().text("label").map_or(format!("[@{id}]"), Into::into),
                    );
                }
                _ => {}
            }
            atom.clone()
        };
        let mut check_leaf = |leaf: &Block| {
            vec![map::inlines(leaf, |it| {
                it.atom().map_or_else(|| it.clone(), |atom| Inline::Atom(check(atom)))
            })]
        };
        content.blocks =
            map::leaves(&content.blocks, &|tally| tally.has(&LABELLED[..2]), &mut check_leaf);
        if content.has_tokens {
            let mut fill = |leaf: &Block| vec![with_addresses_filled(self.txn, leaf, &mut unknown)];
            content.blocks = map::leaves(&content.blocks, &|_| true, &mut fill);
        }
        content.fixes.extend(unknown);
        content
    }
}

impl Formatted {
    /// The paragraphs that a bibliography shows.
    pub(crate) fn listed_by(&self, bibliography: &Node) -> Vec<Block> {
        let listed =
            self.entries.iter().filter(|(_, is_cited)| *is_cited || lists_everything(bibliography));
        listed.map(|(paragraph, _)| paragraph.clone()).collect()
    }
}

fn lists_everything(bibliography: &Node) -> bool {
    bibliography.attrs().text("scope") == Some("all")
}

fn cite_of(citation: &Node) -> Cite {
    ["refId", "locator"]
        .map(|name| citation.attrs().text(name).unwrap_or_default().to_owned())
        .into()
}

fn unknown_field(name: &str) -> Fix {
    let reason = format!("There is no field {name:?} yet; give it a value with set_fields.");
    Fix::new(Action::Unresolved, Kind::FieldRef.name(), reason)
}

fn with_addresses_filled(txn: &impl ReadTxn, leaf: &Block, unknown: &mut Vec<Fix>) -> Block {
    let has_token = |address: &Value| address.as_str().is_some_and(|it| it.contains("{{"));
    let mut fill = |address: &Value| {
        let mut parts = address.as_str().unwrap_or_default().split("{{");
        let start = parts.next().unwrap_or_default().to_owned();
        let filled = parts.fold(start, |filled, part| {
            let Some((name, rest)) = part.split_once("}}") else { return filled + "{{" + part };
            let value = fields::get(txn, name.trim());
            unknown.extend(value.is_none().then(|| unknown_field(name.trim())));
            filled + &value.map_or_else(|| format!("{{{{{part}"), |value| value + rest)
        });
        if html::is_safe_url(&filled) { filled.into() } else { address.clone() }
    };
    let links_with_token =
        |it: &Inline| matches!(it, Inline::Text(_, marks) if has_token(&marks.get("link")["href"]));
    if has_token(leaf.attrs().get("src")) {
        return leaf.with_attr("src", fill(leaf.attrs().get("src")));
    }
    if !leaf.inlines().iter().any(links_with_token) {
        return leaf.clone();
    }
    map::inlines(leaf, |inline| match inline {
        Inline::Text(text, marks) if links_with_token(inline) => {
            let mut link = marks.get("link").clone();
            link["href"] = fill(&link["href"]);
            Inline::Text(text.clone(), marks.clone().with("link", link))
        }
        other => other.clone(),
    })
}
