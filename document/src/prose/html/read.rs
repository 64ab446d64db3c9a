//! From HTML to blocks. Whatever the schema cannot hold is named in the fixes.

use scraper::{ElementRef, Node as Dom};

use super::flow::{Flow, Header};
use super::{clipboard, dom, marks, nodes};
use crate::prose::schema::{Holds, MAX_DEPTH};
use crate::prose::{Attrs, Block, Inline, Kind, Node, fit, table};
use crate::{Action, Fix, Fixes};

/// What becomes of an element that is neither a node nor a mark.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// It means nothing to a reader, and its content stays.
    Ignored,
    /// The same, but it starts and ends a line.
    Section,
    /// Its content stays, on lines of its own, and its meaning is lost.
    UnwrappedBlock,
    /// Its content stays, and its meaning is lost.
    Unwrapped,
    /// Its content is not for reading.
    Removed,
}

/// The fate of each element of HTML that is neither a node nor a mark.
fn fate(tag: &str) -> Option<Fate> {
    Some(match tag {
        "a" | "span" | "font" | "label" | "picture" | "tbody" | "thead" | "tfoot" | "colgroup"
        | "col" | "meta" | "link" | "wbr" | "o:p" => Fate::Ignored,
        "div" | "section" | "article" | "main" | "header" | "footer" | "nav" | "aside"
        | "center" | "hgroup" => Fate::Section,
        "details" | "summary" | "dl" | "dt" | "dd" | "address" | "fieldset" | "legend" | "form"
        | "caption" | "menu" | "dialog" | "option" | "textarea" => Fate::UnwrappedBlock,
        "kbd" | "samp" | "var" | "abbr" | "cite" | "dfn" | "q" | "small" | "big" | "ins"
        | "time" | "data" | "bdi" | "bdo" | "ruby" | "rt" | "rp" | "button" | "select"
        | "input" | "output" | "video" | "audio" | "source" | "track" | "math" | "noscript" => {
            Fate::Unwrapped
        }
        "script" | "style" | "template" | "title" | "svg" | "iframe" | "object" | "embed"
        | "canvas" => Fate::Removed,
        _ => return None,
    })
}

/// Whether HTML has an element with this lower-case name.
pub fn is_element(tag: &str) -> bool {
    fate(tag).is_some() || nodes::is_node_tag(tag) || marks::of_tag(tag).is_some()
}

pub fn read(html: &str) -> (Vec<Block>, Fixes) {
    let (dom, was_cut) = dom::parse(html);
    let page = Flow::new(Header::new(Kind::Foreign), 0);
    let mut reader = Reader { flow: page, outer: Vec::new(), fixes: Fixes::default() };
    reader.children(dom.root_element(), Attrs::EMPTY);
    reader.flow.end_line();
    if was_cut {
        reader.fixes.add(Fix::new(Action::Dropped, "element", TOO_DEEP));
    }
    (fit::blocks(clipboard::nest_lists(reader.flow.blocks)), reader.fixes)
}

const TOO_DEEP: &str = "Nesting beyond 64 levels was flattened, and its text kept.";

struct Reader {
    flow: Flow,
    /// The containers around `flow`, from the page inwards.
    outer: Vec<Flow>,
    fixes: Fixes,
}

impl Reader {
    fn report(&mut self, action: Action, node_type: &str, reason: impl Into<String>) {
        let page = self.outer.first().unwrap_or(&self.flow);
        let containers = self.outer.iter().chain([&self.flow]).skip(1);
        let mut names = Vec::from_iter(containers.map(|flow| flow.container.kind.name()));
        let is_node = node_type.parse().is_ok_and(Kind::is_block);
        if is_node || names.is_empty() {
            names.push(if is_node { node_type } else { self.flow.textblock.kind.name() });
        }
        let path = Some(format!("{}/{}", page.blocks.len(), names.join("/")));
        self.fixes.add(Fix { path, ..Fix::new(action, node_type, reason) });
    }

    fn children(&mut self, parent: ElementRef<'_>, marks: &Attrs) {
        for child in parent.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Dom::Text(text), _) => self.flow.text(text, marks),
                (_, Some(element)) => self.element(element, marks),
                (Dom::Comment(comment), _) if !clipboard::is_marker(comment) => {
                    self.report(Action::RemovedElement, "comment", "A comment was removed.");
                }
                _ => {}
            }
        }
    }

    fn element(&mut self, element: ElementRef<'_>, marks: &Attrs) {
        if clipboard::is_ornament(element) {
            return;
        }
        let inside = marks::within(element.value(), marks);
        let marks = inside.as_ref().unwrap_or(marks);
        let header = nodes::recognise(element.value(), |kind, name, value| {
            let reason = format!("{name} cannot be {value:?}, so it has its default.");
            self.report(Action::DroppedInvalid, kind.name(), reason);
        });
        let Some(header) = clipboard::refine(element, header) else {
            return self.other(element, marks);
        };
        match header.kind.holds() {
            Holds::Nothing => self.atom(element, header, marks),
            Holds::Blocks => self.container(element, header, marks),
            Holds::Inlines if header.kind == Kind::CodeBlock => self.code(element, header),
            Holds::Inlines => self.textblock(element, header, marks),
        }
    }

    fn other(&mut self, element: ElementRef<'_>, marks: &Attrs) {
        let tag = element.value().name();
        let is_hollow = || !has_text(element) && element.child_elements().next().is_none();
        let fate = match tag {
            "input" if self.tick_box(element) => return,
            "a" if is_hollow() => Fate::Removed,
            "a" if element.attr("href").is_some_and(|href| !marks::is_safe_url(href)) => {
                self.report(
                    Action::UnwrappedElement,
                    tag,
                    "A link that could run a script was removed.",
                );
                Fate::Ignored
            }
            _ if marks::of_tag(tag).is_some() => Fate::Ignored,
            _ => fate(tag).unwrap_or(Fate::Unwrapped),
        };
        if matches!(fate, Fate::Unwrapped | Fate::UnwrappedBlock | Fate::Removed) {
            if fate == Fate::Removed || is_hollow() {
                if fate == Fate::UnwrappedBlock {
                    self.flow.end_line();
                }
                let reason = format!("<{tag}> has no text for a reader, and was removed.");
                return self.report(Action::RemovedElement, tag, reason);
            }
            let reason =
                format!("The editor has nothing like <{tag}>, so only its content was kept.");
            self.report(Action::UnwrappedElement, tag, reason);
        }
        if matches!(fate, Fate::Section | Fate::UnwrappedBlock) {
            self.section(element, marks);
        } else {
            self.children(element, marks);
        }
    }

    fn section(&mut self, element: ElementRef<'_>, marks: &Attrs) {
        let mut header = self.flow.textblock.clone();
        if let Some(alignment) = nodes::alignment_of(element.value()) {
            header.attrs.set("textAlign", alignment);
        }
        self.lines(element, header, marks, false);
    }

    fn textblock(&mut self, element: ElementRef<'_>, mut header: Header, marks: &Attrs) {
        let outer = &self.flow.textblock;
        if outer.kind == Kind::Figcaption {
            header = outer.clone();
        } else if header.kind != Kind::Figcaption && !header.attrs.has("textAlign") {
            header.attrs.set("textAlign", outer.attrs.get("textAlign").clone());
        } else if header.kind == Kind::Figcaption && self.flow.container.kind != Kind::Figure {
            self.report(
                Action::Unwrapped,
                "figcaption",
                "A caption outside a figure became a paragraph.",
            );
        }
        let before = self.lines(element, header, marks, true);
        let pieces = &self.flow.blocks[before..];
        if pieces.len() > 1 && pieces.iter().any(|piece| piece.kind() == Kind::Image) {
            let reason = "An image cannot sit in a line of text, so it became a block of its own.";
            self.report(Action::Unwrapped, "image", reason);
        }
    }

    /// Reads `element` with its lines becoming `header`, and returns where its blocks start.
    fn lines(
        &mut self,
        element: ElementRef<'_>,
        header: Header,
        marks: &Attrs,
        keep_empty: bool,
    ) -> usize {
        self.flow.end_line();
        let before = self.flow.blocks.len();
        let outer = std::mem::replace(&mut self.flow.textblock, header);
        self.children(element, marks);
        self.flow.end_line();
        if keep_empty && self.flow.blocks.len() == before {
            self.flow.force_line();
        }
        self.flow.textblock = outer;
        before
    }

    fn code(&mut self, element: ElementRef<'_>, header: Header) {
        self.flow.end_line();
        let mut text = String::new();
        for node in element.descendants().skip(1) {
            match node.value() {
                Dom::Text(run) => text.push_str(run),
                Dom::Element(inner) if inner.name() == "br" => text.push('\n'),
                Dom::Element(inner) if !matches!(inner.name(), "code" | "span" | "div") => {
                    self.report(
                        Action::UnwrappedElement,
                        inner.name(),
                        "A code block holds only plain text.",
                    );
                }
                _ => {}
            }
        }
        let language = std::iter::once(element)
            .chain(element.child_elements())
            .find_map(|element| clipboard::after_prefix(element.value(), "language-"))
            .or(header.attrs.text("language"))
            .filter(|language| !language.is_empty());
        let mut inlines = Vec::new();
        Inline::push_text(&mut inlines, &text, Attrs::EMPTY);
        self.flow.extend([Node::textblock(
            header.kind,
            header.attrs.clone().with("language", language),
            inlines,
        )]);
    }

    fn atom(&mut self, element: ElementRef<'_>, Header { kind, attrs }: Header, marks: &Attrs) {
        if kind == Kind::Image && !attrs.has("src") {
            return self.report(Action::Dropped, "image", "An image with no source was dropped.");
        }
        let text: String = element.text().collect();
        if !text.trim().is_empty()
            && ![nodes::caption(&attrs), attrs.text("latex").unwrap_or_default()]
                .contains(&text.as_str())
        {
            let reason = "Its value is in its attributes, and the text inside it was ignored.";
            self.report(Action::StrippedAtomText, kind.name(), reason);
        }
        if let Some(href) = marks.get("link")["href"].as_str().filter(|_| kind != Kind::HardBreak) {
            let reason =
                format!("Only text can be a link, so the {} lost its link to {href}", kind.name());
            self.report(Action::UnwrappedElement, "a", reason);
        }
        let atom = Node::leaf(kind, attrs);
        if kind.is_inline() { self.flow.atom(atom) } else { self.flow.extend([atom]) }
    }

    /// A checkbox at the start of a list item makes it a task.
    fn tick_box(&mut self, input: ElementRef<'_>) -> bool {
        let is_task = input.attr("type").is_some_and(|it| it.eq_ignore_ascii_case("checkbox"))
            && self.flow.container.kind.family() == Kind::ListItem
            && self.flow.is_empty();
        if is_task && self.flow.container.kind == Kind::ListItem {
            let attrs = Attrs::default().with("checked", input.attr("checked").is_some());
            self.flow.container = Header { kind: Kind::TaskItem, attrs };
        }
        is_task
    }

    fn container(&mut self, element: ElementRef<'_>, header: Header, marks: &Attrs) {
        use Kind::*;
        // The levels that this node needs: itself, the wrappers that it requires, and a paragraph.
        let height = match header.kind.family() {
            Table => 4,
            BulletList | TableRow => 3,
            _ => 2,
        };
        // A list's stray child gets an item around it, and a stray item a list.
        let is_stray =
            (self.flow.container.kind.family() == BulletList) != (header.kind.family() == ListItem);
        let depth = self.flow.depth + usize::from(is_stray);
        if depth + height > MAX_DEPTH {
            self.report(Action::Dropped, "element", TOO_DEEP);
            return self.section(element, marks);
        }
        self.flow.end_line();
        self.outer.push(std::mem::replace(&mut self.flow, Flow::new(header, depth + 1)));
        self.children(element, marks);
        self.flow.end_line();
        let Some(outer) = self.outer.pop() else { return };
        let Flow { container: Header { kind, attrs }, blocks, .. } =
            std::mem::replace(&mut self.flow, outer);

        let blocks = clipboard::nest_lists(blocks);
        self.check(kind, &blocks);
        let fitted = match kind {
            BulletList | OrderedList => split_off_tasks(kind, &attrs, &blocks),
            _ => fit::container(kind, attrs, blocks),
        };
        self.flow.extend(fitted);
    }

    /// Reports what fitting `children` into a node of `kind` is about to change.
    fn check(&mut self, kind: Kind, children: &[Block]) {
        use Kind::*;
        let of_kind = |kind| children.iter().filter(move |child| child.kind() == kind);
        let (action, reason) = match kind {
            Table => {
                let rows = Vec::from_iter(of_kind(TableRow).cloned());
                match table::rebuild(&rows) {
                    Some(rebuilt) if rebuilt == rows => return,
                    Some(_) => {
                        (Action::RebuiltTable, "Short rows were padded, and spans cut to fit.")
                    }
                    None => {
                        (Action::Dropped, "It had too few cells to be a table; any text was kept.")
                    }
                }
            }
            Figure | Gallery if of_kind(Image).next().is_none() => {
                (Action::Unwrapped, "It had no image, so only its content was kept.")
            }
            Figure if children.len() > 1 + of_kind(Figcaption).take(1).count() => (
                Action::StrippedChildren,
                "It holds one image and a caption; the rest now follows it.",
            ),
            Gallery if children.len() > of_kind(Image).count() => {
                (Action::StrippedChildren, "It holds only images; the rest now follows it.")
            }
            OrderedList if of_kind(TaskItem).next().is_some() => {
                (Action::Unwrapped, "Tasks cannot be numbered, so they became a task list.")
            }
            _ => return,
        };
        self.report(action, kind.name(), reason);
    }
}

/// A list holds only tasks or only items, so a mixed one becomes several.
fn split_off_tasks(kind: Kind, attrs: &Attrs, items: &[Block]) -> Vec<Block> {
    let is_item = |block: &Block| block.kind().family() == Kind::ListItem;
    let mut lists: Vec<(Kind, Vec<Block>)> = Vec::new();
    for item in items {
        let own = if item.kind() == Kind::TaskItem { Kind::TaskList } else { kind };
        match lists.last_mut() {
            Some((last, items)) if *last == own || !is_item(item) => items.push(item.clone()),
            _ => lists.push((own, vec![item.clone()])),
        }
    }
    let list = |(own, items)| {
        fit::container(own, if own == kind { attrs.clone() } else { Attrs::default() }, items)
    };
    lists.into_iter().flat_map(list).collect()
}

fn has_text(element: ElementRef<'_>) -> bool {
    element.text().any(|text| !text.trim().is_empty())
}
