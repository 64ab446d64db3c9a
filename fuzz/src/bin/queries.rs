//! A search on the first line, and the text that it looks through, which is also tried as Mermaid.
#![no_main]

use remora_document::Fixes;
use remora_document::canvas::Plan;
use remora_document::search::{Passage, Query, indexed};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (query, text) = input.split_once('\n').unwrap_or((input, input));
    if let Ok(query) = Query::parse(query) {
        let passages = [Passage("p".into(), None, false, text.into())];
        _ = (query.terms(), indexed(text), query.hits("Title", &passages, 3));
    }
    _ = Plan::from_mermaid(text, &mut Fixes::default()).map(|(mut plan, _)| plan.settle());
});
