//! Parses HTML as a browser does, with a browser's limit on nesting.
//!
//! The standard's algorithm is quadratic in the depth. Tags nested deeper than the limit are passed
//! over before it sees them, and their text stays.

use std::cell::Cell;

use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeSink, create_element};
use html5ever::{QualName, TokenizerResult, local_name, ns};
use scraper::{Html, HtmlTreeSink};

const MAX_OPEN_ELEMENTS: usize = 256;

type Handle = <HtmlTreeSink as TreeSink>::Handle;

/// The parsed fragment, and whether tags were passed over.
pub fn parse(html: &str) -> (Html, bool) {
    let sink = HtmlTreeSink::new(Html::new_fragment());
    let body = create_element(&sink, QualName::new(None, ns!(html), local_name!("body")), vec![]);
    let builder = TreeBuilder::new_for_fragment(sink, body, None, Default::default());
    let limiter = Limiter { builder, at_most: Cell::new(0), was_cut: Cell::new(false) };
    let tokenizer = Tokenizer::new(limiter, Default::default());
    let input = BufferQueue::default();
    input.push_back(html.into());
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    (tokenizer.sink.builder.sink.finish(), tokenizer.sink.was_cut.get())
}

struct Limiter {
    builder: TreeBuilder<Handle, HtmlTreeSink>,
    /// An upper bound on the open elements, which are counted only when it reaches the limit.
    at_most: Cell<usize>,
    was_cut: Cell<bool>,
}

impl Limiter {
    fn has_room(&self) -> bool {
        // A cell's tag can open its row and section too.
        self.at_most.update(|count| count + 3);
        if self.at_most.get() >= MAX_OPEN_ELEMENTS {
            self.at_most.set(0);
            self.builder.trace_handles(self);
        }
        self.at_most.get() < MAX_OPEN_ELEMENTS
    }
}

impl Tracer for Limiter {
    type Handle = Handle;

    fn trace_handle(&self, _: &Handle) {
        self.at_most.update(|count| count + 1);
    }
}

impl TokenSink for Limiter {
    type Handle = Handle;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Handle> {
        match &token {
            // The sink would keep a message for each.
            Token::ParseError(_) => TokenSinkResult::Continue,
            Token::TagToken(tag) if tag.kind == TagKind::StartTag && !self.has_room() => {
                self.was_cut.set(true);
                // The tag may have been all that stood between two words.
                self.builder.process_token(Token::CharacterTokens(" ".into()), line)
            }
            _ => self.builder.process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}
