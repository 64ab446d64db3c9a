//! A file's front matter is written back as it was, and a value that is set in it reads back.
#![no_main]

#[path = "../../../folder/src/markdown/front_matter.rs"]
mod front_matter;

use front_matter::FrontMatter;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (value, text) = input.split_once('\0').unwrap_or(("", input));
    let (mut front, body) = FrontMatter::read(text);
    assert_eq!(front.write("\n") + body, text);
    if front.is_opaque("key") || value.len() > 1000 {
        return;
    }

    let values = [value.to_owned()];
    front.set_text("key", value, "\n");
    front.set_list("list", &values, "\n");
    let written = front.write("\n") + body;
    let again = FrontMatter::read(&written).0;
    for key in ["key", "list"] {
        assert_eq!(again.values().find(|it| it.0 == key), Some((key, &values[..])), "{written:?}");
    }
});
