//! Markdown into prose, and a change to that prose back into the file.
#![no_main]

use remora_document::prose::{Format, source};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let wanted = remora_fuzz::check_prose(&text.replacen('a', "b", 1), Format::Markdown);
    source::patch(text, &wanted, "\n", <[_]>::to_vec);
});
