//! A search on the first line, and the text that it looks through, which is also tried as a query
//! block and as Mermaid.
#![no_main]

#[allow(dead_code)]
#[path = "../../../ops/src/finding/filter.rs"]
mod filter;

use remora_document::Fixes;
use remora_document::canvas::Plan;
use remora_document::search::{Passage, Query, indexed};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (query, text) = input.split_once('\n').unwrap_or((input, input));
    if let Ok(query) = Query::parse(query) {
        let passages = [Passage("p".into(), None, false, text.into())];
        _ = (query.terms(), indexed(text), query.hits("Title", &passages, 3));
    }
    _ = filter::Filter::default().read(text);
    _ = Plan::from_mermaid(text, &mut Fixes::default()).map(|(mut plan, _)| plan.settle());
});
