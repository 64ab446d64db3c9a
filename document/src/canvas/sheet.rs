//! A canvas page while a tool works on it. Changes are gathered, and each shape is written once.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashSet;
use remora_diagram::picture::Picture;
use remora_diagram::{Form, Rect, Shape, Shapes};
use remora_protocol::{Code, Refusal};
use serde_json::{Value, json};
use yrs::{Array, Map, ReadTxn, WriteTxn};

use super::Canvas;
use crate::{Edit, json};

/// One page's shapes, with the changes that are still to be written.
pub struct Sheet<'s, 'e, 'doc> {
    edit: &'s mut Edit<'e, 'doc>,
    canvas: Canvas,
    /// Read on first use, and kept in the draft until an editor changes the page.
    shapes: OnceCell<Shapes>,
    /// Null for a shape that is to go.
    staged: BTreeMap<String, Value>,
    /// The new ids that go behind all others, and those that go on top.
    added: [Vec<String>; 2],
}

impl<'doc> Edit<'_, 'doc> {
    /// Runs `work` on a canvas page, and writes what it changed unless it fails.
    pub fn on_canvas<T>(
        &mut self,
        page_id: &str,
        now: i64,
        work: impl FnOnce(&mut Sheet<'_, '_, 'doc>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let canvas = Canvas::of(page_id);
        // yrs reports no change to a root until it has been told its type.
        self.txn.get_or_insert_map(&*canvas.shapes);
        let shapes =
            self.caches.canvases.remove(&canvas.shapes).map(Into::into).unwrap_or_default();
        let mut sheet = Sheet {
            edit: self,
            canvas,
            shapes,
            staged: BTreeMap::new(),
            added: Default::default(),
        };
        let result = work(&mut sheet)?;
        sheet.write(now);
        Ok(result)
    }
}

impl Sheet<'_, '_, '_> {
    /// The geometry of every shape.
    pub fn shapes(&self) -> &Shapes {
        self.shapes.get_or_init(|| {
            let map = self.edit.txn.get_map(&*self.canvas.shapes);
            let stored = map.iter().flat_map(|map| map.iter(self.edit.txn));
            let mut shapes = Shapes::from_iter(
                stored.map(|(id, it)| (id.into(), Shape::of(&json::from_out(&it)))),
            );
            self.staged.iter().for_each(|(id, value)| note(&mut shapes, id, value));
            shapes
        })
    }

    pub(super) fn find(&self, id: &str) -> Option<Value> {
        let stored =
            self.staged.get(id).cloned().or_else(|| self.canvas.list().get(self.edit.txn, id));
        stored.filter(Value::is_object)
    }

    /// A shape as it is stored.
    pub fn get(&self, id: &str) -> Result<Value, Refusal> {
        let message =
            || format!("The shape {id:?} was not found on this page; get_page lists the ids.");
        self.find(id).ok_or_else(|| Refusal::new(Code::ShapeNotFound, message()))
    }

    /// The ids of the shapes that are in no group, from back to front.
    pub fn order(&self) -> Vec<String> {
        let (grouped, mut seen) =
            (HashSet::from_iter(self.shapes().values().flat_map(members)), HashSet::default());
        let keys = self.canvas.list().keys(self.edit.txn);
        let [behind, on_top] = self.added.each_ref().map(|ids| ids.iter().map(|it| &**it));
        let listed = behind.chain(keys.iter().filter_map(Value::as_str)).chain(on_top);
        let all =
            listed.chain(self.shapes().keys().filter(|it| !grouped.contains(it)).map(|it| &**it));
        all.filter(|id| self.shapes().contains_key(*id) && seen.insert(*id))
            .map(Into::into)
            .collect()
    }

    /// These shapes, each group followed by all that is in it.
    pub fn with_members(&self, mut ids: Vec<String>) -> Vec<String> {
        let (mut all, mut seen) = (Vec::new(), HashSet::default());
        ids.reverse();
        while let Some(id) = ids.pop() {
            if let Some(shape) = self.shapes().get(&id).filter(|_| seen.insert(id.clone())) {
                ids.extend(members(shape).iter().rev().cloned());
                all.push(id);
            }
        }
        all
    }

    /// The area that a shape takes, or that a group's members do.
    pub fn bounds(&self, id: &str) -> Rect {
        let all = self.with_members(vec![id.into()]);
        let drawn = all.iter().map(|id| &self.shapes()[id]).filter(|it| members(it).is_empty());
        Rect::enclosing(drawn.map(Shape::bounds)).unwrap_or_default()
    }

    /// Shows `look` a picture of a region, or of the whole page.
    pub fn picture<T>(&self, region: Option<Rect>, look: impl FnOnce(&Picture<'_>) -> T) -> T {
        let ids = self.with_members(self.order()).into_iter();
        let shapes =
            Vec::from_iter(ids.filter_map(|id| Some((self.find(&id)?, &self.shapes()[&id]))));
        look(&Picture::new(shapes.iter().map(|(stored, shape)| (stored, *shape)).collect(), region))
    }

    /// Sets the order from back to front. Members of groups have no place in it.
    pub fn reorder(&mut self, order: &[String]) -> Result<(), Refusal> {
        let current = self.order();
        self.canvas.list().reorder(self.edit, &current, order)
    }

    /// Adds a shape whose id is not in use, on top or behind all others.
    pub fn insert(&mut self, id: &str, shape: Value, is_on_top: bool) {
        self.added[usize::from(is_on_top)].push(id.into());
        self.put(id, shape);
    }

    /// Replaces a shape, or with null removes it.
    pub(super) fn put(&mut self, id: &str, shape: Value) {
        if let Some(shapes) = self.shapes.get_mut() {
            note(shapes, id, &shape);
        }
        self.staged.insert(id.into(), shape);
    }

    /// Sets these keys of a shape, and keeps its others.
    pub(super) fn set(&mut self, id: &str, keys: Value) {
        if let Some(mut shape) = self.staged.remove(id).or_else(|| self.find(id)) {
            json::merge(&mut shape, keys);
            self.put(id, shape);
        }
    }

    fn write(self, now: i64) {
        let Self { edit, canvas, shapes, staged, added: [behind, on_top] } = self;
        let mut removed = HashSet::default();
        for (id, mut shape) in staged {
            if shape.is_null() {
                removed.insert(id);
            } else if canvas
                .list()
                .get(edit.txn, &id)
                .is_none_or(|old| !json::is_same(&old, &shape))
            {
                shape["provenance"] = json!({ "source": "mcp", "at": now });
                edit.set_entry(&canvas.shapes, &id, shape);
            }
        }
        if !removed.is_empty() {
            canvas.list().remove_all(edit, &removed);
        }
        let order = edit.txn.get_or_insert_array(&*canvas.order);
        for (at, ids) in [(order.len(edit.txn), on_top), (0, behind)] {
            if !ids.is_empty() {
                order.insert_range(edit.txn, at, ids);
            }
        }
        edit.caches.canvases.extend(shapes.into_inner().map(|shapes| (canvas.shapes, shapes)));
    }
}

fn note(shapes: &mut Shapes, id: &str, stored: &Value) {
    if stored.is_null() {
        shapes.remove(id);
    } else {
        shapes.insert(id.into(), Shape::of(stored));
    }
}

pub(super) fn members(shape: &Shape) -> &[String] {
    if let Form::Group(ids) = &shape.form { ids } else { &[] }
}
