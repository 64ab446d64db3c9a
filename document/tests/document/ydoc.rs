//! What is written to the Y.Doc, and what is made of what editors write there.

use std::sync::Arc;

use remora_document::pages::Surface;
use remora_document::{ApplyError, Draft, Replica};
use remora_protocol::guard::Update;
use yrs::types::text::YChange;
use yrs::updates::decoder::Decode;
use yrs::{
    Any, Doc, Map, OffsetKind, Options, Out, ReadTxn, Text, Transact, TransactionMut, WriteTxn,
    Xml, XmlElementPrelim, XmlElementRef, XmlFragment, XmlFragmentRef, XmlTextPrelim, XmlTextRef,
};

use crate::support::*;

/// A plain Yjs client.
struct Editor(Doc);

impl Editor {
    fn new() -> Self {
        Self(Doc::with_options(Options { offset_kind: OffsetKind::Utf16, ..Options::default() }))
    }

    fn receive(&self, update: Option<Update>) {
        self.0
            .transact_mut()
            .apply_update(yrs::Update::decode_v1(update.unwrap().bytes()).unwrap())
            .unwrap();
    }

    fn edit(&self, change: impl FnOnce(&mut TransactionMut<'_>, XmlFragmentRef)) -> Update {
        let mut txn = self.0.transact_mut();
        let root = txn.get_or_insert_xml_fragment("prose:p");
        change(&mut txn, root);
        Update::check(txn.encode_update_v1().into()).unwrap()
    }
}

fn element(txn: &impl ReadTxn, parent: &impl XmlFragment, index: u32) -> XmlElementRef {
    parent.get(txn, index).unwrap().into_xml_element().unwrap()
}

fn first_text(txn: &impl ReadTxn, root: &XmlFragmentRef) -> XmlTextRef {
    element(txn, root, 0).first_child().unwrap().into_xml_text().unwrap()
}

fn shared(content: &remora_document::prose::Content) -> (Draft, Editor) {
    let (mut draft, editor) = (Draft::default(), Editor::new());
    editor.receive(set(&mut draft, &page(content)));
    (draft, editor)
}

#[test]
fn attributes_keep_their_types_and_adjacent_text_is_one_node() {
    let (_, editor) = shared(&md("## a **b** c\n\n- [ ] d"));
    editor.edit(|txn, root| {
        let heading = element(txn, &root, 0);
        assert_eq!(heading.get_attribute(txn, "level"), Some(Out::Any(2.into())));
        assert_eq!((heading.get_attribute(txn, "textAlign"), heading.len(txn)), (None, 1));
        let bold = &first_text(txn, &root).diff(txn, YChange::identity)[1];
        assert_eq!(bold.attributes.as_ref().unwrap()["bold"], Any::Map(Arc::default()));
        let task = element(txn, &element(txn, &root, 1), 0);
        assert_eq!(task.get_attribute(txn, "checked"), Some(Out::Any(false.into())));
    });
}

#[test]
fn keys_typed_while_a_write_is_on_its_way_land_in_place() {
    let (mut draft, editor) = shared(&md("🦈 漢字 swims on Monday, привет"));
    let typed = editor.edit(|txn, root| first_text(txn, &root).insert(txn, 11, " fast"));
    let written = rewrite(&get(&mut draft), &md("🐟 漢語 swims on **Friday**, привет"));
    set(&mut draft, &written);
    draft.apply(&typed).unwrap();
    assert_eq!(to_md(&get(&mut draft)), "🐟 漢語 swims fast on **Friday**, привет");
}

#[test]
fn marks_nodes_and_spacing_that_we_do_not_know_survive_our_edits() {
    let (mut draft, editor) = shared(&md("One two three"));
    let foreign = editor.edit(|txn, root| {
        let text = first_text(txn, &root);
        text.format(
            txn,
            0,
            13,
            [("comment--a".into(), "x".into()), ("bold".into(), true.into())].into(),
        );
        text.insert(txn, 3, " ");
        root.push_back(txn, XmlElementPrelim::empty("youtube")).insert_attribute(txn, "src", "v");
    });
    draft.apply(&foreign).unwrap();
    let written = rewrite(&get(&mut draft), &md("**One two 3**"));
    editor.receive(set(&mut draft, &written));
    editor.edit(|txn, root| {
        assert_eq!(element(txn, &root, 1).tag().as_ref(), "youtube");
        let runs = first_text(txn, &root).diff(txn, YChange::identity);
        assert_eq!(
            String::from_iter(runs.iter().map(|run| run.insert.clone().to_string(txn))),
            "One  two 3"
        );
        assert!(runs.iter().all(|run| run.attributes.as_ref().unwrap().contains_key("comment--a")));
    });
}

#[test]
fn a_cache_that_an_editor_rewrites_is_no_new_revision() {
    let (mut draft, editor) = shared(&md("{{Who}}"));
    let before = get(&mut draft);
    let relabelled = editor.edit(|txn, root| {
        _ = element(txn, &element(txn, &root, 0), 0).insert_attribute(txn, "label", "Ana")
    });
    draft.apply(&relabelled).unwrap();
    assert_eq!(get(&mut draft).revision(), before.revision());
}

#[test]
fn the_page_that_an_editor_makes_up_is_a_page_and_stays_one() {
    let (mut draft, editor) = (Draft::default(), Editor::new());
    let typed = editor.edit(|txn, _| {
        _ = txn
            .get_or_insert_xml_fragment("prose:rt-page-1")
            .push_back(txn, XmlElementPrelim::empty("paragraph"))
    });
    draft.apply(&typed).unwrap();
    let (pages, _) = draft.edit(|edit| {
        Surface::Prose.add(edit, "second", None, 0);
        Surface::Prose.pages(edit.txn)
    });
    let pages = Vec::from_iter(pages.iter().map(|page| (page.id.as_str(), page.name.as_str())));
    assert_eq!(pages, [("rt-page-1", "Prose"), ("second", "Prose p.2")]);
}

#[test]
fn only_news_counts_as_a_change() {
    let (mut replica, editor) = (Replica::default(), Editor::new());
    let typed = editor.edit(|txn, root| _ = root.push_back(txn, XmlTextPrelim::new("abc")));
    let deleted = editor.edit(|txn, root| root.remove(txn, 0));
    for update in [&deleted, &typed] {
        assert!(!replica.has(update) && replica.apply(update).unwrap().is_news);
        assert!(!replica.apply(update).unwrap().is_news);
    }
    assert!(replica.has(&typed) && replica.has(&deleted));
}

#[test]
fn updates_that_wait_for_others_are_capped() {
    let (mut replica, editor) = (Replica::default(), Editor::new());
    editor.edit(|txn, root| {
        _ = root.push_back(txn, XmlElementPrelim::new("p", [XmlTextPrelim::new("a").into()]))
    });
    let orphan = editor.edit(|txn, root| first_text(txn, &root).push(txn, &"x".repeat(2 << 20)));
    assert!(matches!(replica.apply(&orphan), Err(ApplyError::TooMuchWaiting)));
}

#[test]
fn a_hundred_thousand_nested_elements_can_be_read_and_deleted() {
    let (mut draft, editor) = (Draft::default(), Editor::new());
    let nested = editor.edit(|txn, root| {
        let first = root.push_back(txn, XmlElementPrelim::empty("blockquote"));
        (0..100_000)
            .fold(first, |parent, _| parent.push_back(txn, XmlElementPrelim::empty("blockquote")));
    });
    draft.apply(&nested).unwrap();
    assert_eq!(get(&mut draft).len(), 1);
    set(&mut draft, &[]);
    assert!(get(&mut draft).is_empty());
}

#[test]
fn a_document_that_holds_a_subdocument_is_freed() {
    let (mut draft, editor) = (Draft::default(), Editor::new());
    let update = editor.edit(|txn, _| {
        let map = txn.get_or_insert_map("extra");
        map.insert(txn, "words", "Some words");
        map.insert(txn, "inner", Doc::new());
    });
    draft.apply(&update).unwrap();
    let (words, _) = draft.edit(|edit| edit.txn.get_or_insert_map("extra").get(edit.txn, "words"));
    let Some(Out::Any(Any::String(words))) = words else { panic!("the words are there") };

    drop(draft);
    assert_eq!(Arc::strong_count(&words), 1);
}
