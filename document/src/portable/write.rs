//! From the JSON to edits of the Y.Doc. Only what differs is touched, so offline copies still merge.

use foldhash::HashSet;
use remora_protocol::Refusal;
use serde_json::{Map, Value, json};

use super::{ACTIVE_PROSE_PAGE, EXTRAS, Entries, OWN, extras, html, pages, shape_order, tags};
use crate::canvas::Canvas;
use crate::fields::FIELDS;
use crate::ordered::Ordered;
use crate::pages::Surface;
use crate::prose::{Content, Format, Rewrite};
use crate::references::{LIBRARY, STYLE_KEY};
use crate::{Edit, Fixes, blobs, ids, json, metadata};

/// The keys that are content, or that the catalogue has.
const KNOWN: &str = "name createdAt pages pageOrder richTextPages references fields tags blobReferences \
                     id serverVersion modifiedAt isRelayDocument isTeamDocument ownerId ownerName sharedWith";

/// Files that the JSON lists, and that nothing in it names.
const MORE_BLOBS: &str = "#blobs";

/// Which side counts where both have something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    /// The JSON. Prose, references and fields that it does not mention stay.
    Json,
    /// The Y.Doc, of which only empty roots are filled.
    YDoc,
}

/// Makes the document equal to its JSON, and returns what the schema could not hold.
pub fn write(
    edit: &mut Edit<'_, '_>,
    body: &Value,
    precedence: Precedence,
    now: i64,
) -> Result<Fixes, Refusal> {
    let name =
        body["name"].as_str().ok_or_else(|| Refusal::invalid("the document has no name."))?;
    let canvases = entries(body, "pages", "pageOrder");
    let prose = entries(&body["richTextPages"], "pages", "pageOrder");
    if canvases.is_empty() {
        return Err(Refusal::invalid("pages must hold at least one canvas page."));
    }
    if let Some((id, _)) = canvases
        .iter()
        .chain(&prose)
        .find(|(id, page)| !ids::is_path_safe(id, 256) || !page.is_object())
    {
        return Err(Refusal::invalid(format!(
            "the page {id:.256} is not an object, or its id is not valid."
        )));
    }
    let mut writer = Writer { edit, precedence, fixes: Fixes::default() };
    writer.metadata(body, name, now);
    for (id, page) in writer.pages(Surface::Canvas, canvases, &["shapes", "shapeOrder"]) {
        writer.shapes(&id, &page);
    }
    for (id, page) in writer.pages(Surface::Prose, prose, &["content"]) {
        page["content"].as_str().into_iter().try_for_each(|content| writer.prose(&id, content))?;
    }
    for (list, section, map, order) in
        [(LIBRARY, "references", "items", "itemOrder"), (FIELDS, "fields", "fields", "order")]
    {
        let old = list.read(writer.edit.txn);
        if body[section].is_object() && writer.may_replace(old.is_empty()) {
            writer.list(list, &old, entries(&body[section], map, order));
        }
    }
    writer.extras(body);
    Ok(writer.fixes)
}

/// A map's entries: first those that its order names, and then the rest.
fn entries(section: &Value, map: &str, order: &str) -> Entries {
    let (map, mut seen) = (section[map].as_object(), HashSet::default());
    let named = section[order].as_array().into_iter().flatten().filter_map(Value::as_str);
    let keys = named.chain(map.into_iter().flat_map(Map::keys).map(String::as_str));
    let entry =
        |key: &str| Some((key.to_owned(), map?.get(key).filter(|it| !it.is_null())?.clone()));
    keys.filter(|key| seen.insert(*key)).filter_map(entry).collect()
}

fn keys(entries: &Entries) -> Vec<String> {
    entries.iter().map(|(key, _)| key.clone()).collect()
}

struct Writer<'w, 'e, 'doc> {
    edit: &'w mut Edit<'e, 'doc>,
    precedence: Precedence,
    fixes: Fixes,
}

impl Writer<'_, '_, '_> {
    fn may_replace(&self, is_empty: bool) -> bool {
        is_empty || self.precedence == Precedence::Json
    }

    fn metadata(&mut self, body: &Value, name: &str, now: i64) {
        let is_unset = |this: &Self, key| metadata::get(this.edit.txn, key).is_null();
        if self.may_replace(is_unset(self, "title")) {
            metadata::set_title(self.edit, name, now);
        }
        if is_unset(self, "createdAt") {
            self.edit.set_entry(
                metadata::ROOT,
                "createdAt",
                body["createdAt"].as_i64().unwrap_or(now).into(),
            );
        }
        let new_tags =
            body["tags"].as_array().filter(|tags| !tags.is_empty()).map(|tags| json!(tags));
        if self.may_replace(is_unset(self, "tags")) && new_tags != tags(self.edit.txn) {
            self.edit.set_entry(metadata::ROOT, "tags", new_tags.unwrap_or_default());
        }
        if let Some(style) = body["references"]["style"]
            .as_str()
            .filter(|_| self.may_replace(is_unset(self, STYLE_KEY)))
        {
            self.edit.set_entry(metadata::ROOT, STYLE_KEY, style.into());
        }
    }

    /// Sets the entries of a map that differ from `old`, and removes those that are gone.
    fn map(&mut self, root: &str, old: &Entries, new: Entries) {
        let mut old = foldhash::HashMap::from_iter(old.iter().map(|(key, value)| (&**key, value)));
        for (key, value) in new {
            if old.remove(&*key).is_none_or(|old| !json::is_same(old, &value)) {
                self.edit.set_entry(root, &key, value);
            }
        }
        old.into_keys().for_each(|key| self.edit.set_entry(root, key, Value::Null));
    }

    fn list(&mut self, list: Ordered<'_>, old: &Entries, new: Entries) {
        list.set_order(self.edit, &keys(old), &keys(&new));
        self.map(list.entries, old, new);
    }

    /// Brings a list of pages up to date, and returns those of `new` that are in it.
    fn pages(&mut self, surface: Surface, mut new: Entries, content: &[&str]) -> Entries {
        let is_unlisted = surface.list().read(self.edit.txn).is_empty();
        if !new.is_empty() && self.may_replace(is_unlisted) {
            let mut old = pages(self.edit.txn, surface);
            let gone = Vec::from_iter(
                keys(&old).into_iter().filter(|id| !new.iter().any(|(kept, _)| kept == id)),
            );
            // An implied page has no entry, and needs one as soon as it is not alone.
            old.retain(|(id, _)| !is_unlisted || keys(&new) == [id.clone()]);
            let without_content = |(id, page): &(String, Value)| {
                (
                    id.clone(),
                    Value::from_iter(
                        json::entries(page.clone()).filter(|(key, _)| !content.contains(&&**key)),
                    ),
                )
            };
            self.list(surface.list(), &old, new.iter().map(without_content).collect());
            gone.iter().for_each(|id| surface.clear(self.edit, id));
        }
        let listed =
            HashSet::from_iter(surface.pages(self.edit.txn).into_iter().map(|page| page.id));
        new.retain(|(id, _)| listed.contains(id));
        new
    }

    fn shapes(&mut self, id: &str, page: &Value) {
        let canvas = Canvas::of(id);
        let (old, old_order) = (canvas.read(self.edit.txn), shape_order(self.edit, id));
        if self.may_replace(old.is_empty()) {
            let (order, mut seen) =
                (page["shapeOrder"].as_array().into_iter().flatten(), HashSet::default());
            let order = order
                .filter_map(Value::as_str)
                .filter(|id| page["shapes"][id].is_object() && seen.insert(*id));
            canvas.list().set_order(
                self.edit,
                &old_order,
                &Vec::from_iter(order.map(str::to_owned)),
            );
            self.map(&canvas.shapes, &old, entries(page, "shapes", "shapeOrder"));
            self.edit.caches.canvases.remove(&canvas.shapes);
        }
    }

    fn prose(&mut self, id: &str, text: &str) -> Result<(), Refusal> {
        let current = self.edit.prose(id);
        if self.may_replace(current.is_empty()) && html(self.edit, id) != text {
            let content = Content::parse_any_size(text, Some(Format::Html));
            let written = Rewrite { content: &content, target: None }.apply(&current, None)?;
            self.edit.set_prose(id, &written.page);
            self.fixes.extend(content.fixes.iter().cloned());
        }
        Ok(())
    }

    fn extras(&mut self, body: &Value) {
        let is_extra =
            |key: &str| !key.starts_with(OWN) && !KNOWN.split(' ').any(|known| known == key);
        let given = body.as_object().into_iter().flatten().filter(|(key, _)| is_extra(key));
        let mut new = Vec::from_iter(given.map(|(key, value)| (key.clone(), value.clone())));
        new.push((ACTIVE_PROSE_PAGE.into(), body["richTextPages"]["activePageId"].clone()));

        let text = body.to_string();
        let named = HashSet::from_iter(blobs::named_in(text.as_bytes()));
        let listed =
            body["blobReferences"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let more = Vec::from_iter(
            listed
                .filter(|hash| !named.contains(hash))
                .map(|hash| format!("{}{hash}", blobs::SCHEME)),
        );
        new.extend((!more.is_empty()).then(|| (MORE_BLOBS.into(), more.into())));

        let old = extras(self.edit.txn)
            .into_iter()
            .filter(|(key, _)| is_extra(key) || [ACTIVE_PROSE_PAGE, MORE_BLOBS].contains(&&**key));
        self.map(EXTRAS, &old.collect(), new);
    }
}
