//! What must hold of any input, for several targets.

use remora_document::prose::{Block, Content, Format, Page, Rewrite, schema};
use remora_document::{Draft, portable};
use remora_protocol::guard::Update;

/// Text becomes valid prose, which can be stored, read again, and written in either format.
pub fn check_prose(text: &str, format: Format) -> Vec<Block> {
    let Ok(content) = Content::parse(text, Some(format)) else { return Vec::new() };
    assert!(content.blocks.iter().all(|it| schema::is_valid(it)));
    let Ok(written) = Rewrite { content: &content, target: None }.apply(&Page::default(), None)
    else {
        return Vec::new();
    };
    let (page, mut editor) = (Page::from(written.page), Draft::default());
    if let (_, Some(edited)) = Draft::default().edit(|edit| edit.set_prose("p", &page)) {
        editor.apply(&Update::check(edited.update.into()).expect("ours")).expect("ours");
        let stored = editor.edit(|edit| edit.prose("p")).0;
        assert_eq!(stored.revision(), page.revision(), "{}", Format::Html.write(&stored));
    }
    for format in [Format::Html, Format::Markdown] {
        let again = Content::parse_any_size(&format.write(&page), Some(format));
        assert!(again.blocks.iter().all(|it| schema::is_valid(it)));
    }
    content.blocks
}

/// Whatever a document holds, it can be exported and indexed, and its state passes the guard.
pub fn check_readable(draft: &mut Draft) {
    draft.edit(|edit| {
        (portable::read(edit), edit.snapshot(), edit.passages(), edit.manuscript().ok())
    });
    assert!(Update::check(draft.state().into()).is_ok());
}
