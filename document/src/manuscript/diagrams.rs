//! Canvas pages as code blocks, and back.
//!
//! In the document, a line that links to the page stands in the block's place. In a manuscript, the block
//! has the page's id. A page that no line links to follows the prose.

use std::collections::{BTreeMap, BTreeSet};

use remora_protocol::Refusal;
use serde_json::json;

use crate::canvas::{Manner, Plan, Sheet};
use crate::export::mermaid_block;
use crate::pages::{PageEntry, Surface};
use crate::prose::{Block, Kind, map};
use crate::{Edit, Fixes, ids, links, queries};

/// The key in a page's entry for the flowchart that it was drawn from, and what that then read as.
const SOURCE: &str = "mermaid";

/// Those of a document's canvas pages that have something on them, by id.
pub struct Diagrams(BTreeMap<String, Diagram>);

struct Diagram {
    block: Block,
    line: Option<Block>,
    is_written: bool,
}

type Pages = Vec<(PageEntry, Vec<Block>)>;

impl Diagrams {
    /// Returns the prose pages too, with the blocks in them.
    pub fn read(edit: &mut Edit<'_, '_>) -> Result<(Self, Pages), Refusal> {
        let (mut all, canvases) = (BTreeMap::new(), Surface::Canvas.pages(edit.txn));
        for PageEntry { id, .. } in &canvases {
            let drawn = edit.on_canvas(id, 0, |sheet| {
                Ok((!sheet.shapes().is_empty()).then(|| sheet.mermaid()))
            })?;
            let (Some(drawn), entry) =
                (drawn, Surface::Canvas.list().get(edit.txn, id).unwrap_or_default())
            else {
                continue;
            };
            let source =
                entry[SOURCE]["source"].as_str().filter(|_| entry[SOURCE]["drawn"] == drawn);
            let block =
                mermaid_block(source.map_or(drawn, Into::into)).with_attr("id", id.as_str());
            all.insert(id.clone(), Diagram { block, line: None, is_written: false });
        }

        let mut place = |leaf: &Block| match links::lone_page(leaf).and_then(|id| all.get_mut(id)) {
            Some(Diagram { block, line: line @ None, .. }) => {
                (*line = Some(leaf.clone()), vec![block.clone()]).1
            }
            _ => vec![leaf.clone()],
        };
        let entries = Surface::Prose.pages(edit.txn).into_iter();
        let mut pages = Vec::from_iter(
            entries.map(|it| (map::leaves(&edit.prose(&it.id), &|_| true, &mut place), it)),
        );
        let unplaced =
            canvases.iter().filter_map(|it| all.get(&it.id)).filter(|it| it.line.is_none());
        pages
            .last_mut()
            .into_iter()
            .zip([unplaced])
            .for_each(|(last, unplaced)| last.0.extend(unplaced.map(|it| it.block.clone())));
        Ok((Self(all), pages.into_iter().map(|(blocks, entry)| (entry, blocks)).collect()))
    }

    /// Draws the flowcharts that are new in `blocks`, and returns what the prose page is to hold.
    pub fn write(
        &mut self,
        edit: &mut Edit<'_, '_>,
        live: &[Block],
        mut blocks: &[Block],
        is_last: bool,
        now: i64,
        fixes: &mut Fixes,
    ) -> Vec<Block> {
        let mut known = BTreeSet::new();
        live.iter().for_each(|block| block.visit(&mut |node| _ = known.insert(node.shape())));
        while let Some((last, rest)) = blocks.split_last().filter(|_| is_last)
            && let Some(diagram) =
                self.0.values_mut().find(|it| it.line.is_none() && it.block == *last)
        {
            (diagram.is_written, blocks) = (true, rest);
        }

        let mut convert = |leaf: &Block| {
            let is_mermaid =
                leaf.attrs().text("language").is_some_and(|it| it.eq_ignore_ascii_case(SOURCE));
            let own = leaf.id().filter(|id| self.0.contains_key(*id));
            let page = match own {
                _ if leaf.kind() != Kind::CodeBlock || !is_mermaid => None,
                Some(id) if self.0[id].block == *leaf => Some(id.to_owned()),
                None if known.contains(&leaf.shape()) => None,
                own => draw(edit, own, &leaf.text(), now, fixes),
            };
            // A diagram of another kind, or one with a fault, stays code.
            let Some(page) = page else {
                return vec![
                    own.map_or_else(|| leaf.clone(), |_| leaf.with_attr("id", ids::block())),
                ];
            };
            let line =
                self.0.get_mut(&page).and_then(|it| (it.is_written = true, it.line.clone()).1);
            let name = || {
                Surface::Canvas.find(edit.txn, Some(&page)).map(|it| it.name).unwrap_or_default()
            };
            vec![line.unwrap_or_else(|| queries::line(&name(), Some(&format!("?page={page}"))))]
        };
        map::leaves(blocks, &|tally| tally.has(&[Kind::CodeBlock]), &mut convert)
    }

    /// Removes the pages whose blocks are gone.
    pub fn remove_unwritten(self, edit: &mut Edit<'_, '_>) {
        for (id, _) in self.0.iter().filter(|(_, it)| !it.is_written) {
            if Surface::Canvas.delete(edit, id).is_err() {
                Surface::Canvas.clear(edit, id);
            }
        }
    }
}

/// Draws a flowchart on its page, or else on a blank one. Returns the page's id.
fn draw(
    edit: &mut Edit<'_, '_>,
    own: Option<&str>,
    source: &str,
    now: i64,
    fixes: &mut Fixes,
) -> Option<String> {
    let (mut plan, direction) =
        Plan::from_mermaid(source, fixes).ok().filter(|(plan, _)| !plan.nodes.is_empty())?;
    plan.settle().ok()?;
    let pages = Surface::Canvas.pages(edit.txn);
    let is_blank = |page: &&PageEntry| {
        pages.len() == 1 && crate::canvas::Canvas::of(&page.id).count(edit.txn) == 0
    };
    let (id, blank) = (own.map_or_else(ids::page, Into::into), pages.first().filter(is_blank));
    let id = blank.map_or(id, |it| it.id.clone());

    let generate = |sheet: &mut Sheet<'_, '_, '_>| {
        let diagram = sheet
            .shapes()
            .values()
            .find_map(|it| Some(it.part.as_ref()?.diagram.clone()))
            .unwrap_or_else(ids::diagram);
        // What was drawn by hand is in the flowchart too, under names that a plan does not know.
        let others = sheet
            .shapes()
            .iter()
            .filter(|(_, it)| it.part.as_ref().is_none_or(|it| it.diagram != diagram));
        sheet.delete(others.map(|(id, _)| id.clone()).collect());
        sheet.generate(
            &diagram,
            &plan,
            Manner { direction, ..Manner::default() },
            true,
            Fixes::default(),
        )?;
        Ok(sheet.mermaid())
    };
    let drawn = edit.on_canvas(&id, now, generate).ok()?;
    if own.is_none() {
        let order = pages.len() - usize::from(blank.is_some());
        Surface::Canvas.update(
            edit,
            &PageEntry { id: id.clone(), name: format!("Diagram {}", order + 1), order },
            now,
        );
    }
    let mut entry = Surface::Canvas.list().get(edit.txn, &id).filter(|it| it.is_object())?;
    entry[SOURCE] = json!({ "source": source, "drawn": drawn });
    Surface::Canvas.list().put(edit, &id, entry);
    Some(id)
}
