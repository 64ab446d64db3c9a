//! HTML into prose.
#![no_main]

use remora_document::prose::Format;

libfuzzer_sys::fuzz_target!(|text: &str| drop(remora_fuzz::check_prose(text, Format::Html)));
