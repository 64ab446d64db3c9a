//! What passes the guard is refused by the replica, or leaves a document that opens again and can be written to.
#![no_main]

use remora_document::Draft;
use remora_document::prose::Content;
use remora_protocol::guard::Update;

libfuzzer_sys::fuzz_target!(
    // libFuzzer's hook would abort on the panics of yrs that a replica catches.
    init: drop(std::panic::take_hook()),
    |data: &[u8]| {
        let (mut draft, mut reopened) = (Draft::default(), Draft::default());
        if Update::check(data.to_vec().into()).is_ok_and(|it| draft.apply(&it).is_ok()) {
            remora_fuzz::check_readable(&mut draft);
            reopened.apply(&Update::check(draft.state().into()).expect("ours")).expect("ours");
            let content = Content::parse("## hé *llo*\n\nMore", None).expect("ours");
            _ = reopened.edit(|edit| {
                edit.set_prose("p", &content.blocks);
                edit.on_canvas("c", 0, |sheet| Ok(sheet.delete(vec!["s".into()])))
            });
        }
    }
);
