//! A canvas page as a Mermaid flowchart: what is there and what is connected, without places or colours.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use remora_diagram::layout::Direction;
use remora_diagram::{Arrow, Form, Shape};
use serde::Deserialize;

use super::Sheet;

/// Mermaid takes these for keywords wherever they stand.
const RESERVED: &str =
    "end graph flowchart subgraph style class classdef click call href linkstyle direction default";

struct Chart<'a> {
    text: String,
    /// Each shape's name in the chart, by its id.
    names: BTreeMap<&'a str, String>,
    /// The shapes in each frame, by its id.
    members: BTreeMap<Option<&'a str>, Vec<(&'a str, &'a Shape)>>,
}

fn part(shape: &Shape) -> Option<(&str, &str)> {
    shape.part.as_ref()?.name.split_once(':')
}

fn is_frame(shape: &Shape) -> bool {
    part(shape).is_some_and(|(kind, _)| kind == "group")
}

impl Sheet<'_, '_, '_> {
    /// The page as a flowchart. Generated shapes keep the names that their author gave them.
    pub fn mermaid(&self) -> String {
        let order = self.with_members(self.order());
        let shapes = Vec::from_iter(
            order
                .iter()
                .map(|id| (id.as_str(), &self.shapes()[id]))
                .filter(|(_, it)| it.is_visible),
        );
        let stored = |id: &String| {
            self.shapes()[id].part.as_ref()?;
            Direction::deserialize(&self.find(id)?["diagram"]["manner"]["direction"]).ok()
        };
        let direction = match order.iter().find_map(stored) {
            Some(Direction::Right) => "LR",
            Some(Direction::Left) => "RL",
            Some(Direction::Up) => "BT",
            _ => "TD",
        };
        let text = format!("flowchart {direction}");
        let (mut chart, mut taken) =
            (Chart { text, names: BTreeMap::new(), members: BTreeMap::new() }, BTreeSet::new());

        let frames = Vec::from_iter(shapes.iter().filter(|(_, shape)| is_frame(shape)));
        let area = |shape: &Shape| shape.rect.size().w * shape.rect.size().h;
        for &(id, shape) in shapes
            .iter()
            .filter(|(_, it)| matches!(it.form, Form::Box | Form::Ellipse | Form::Text))
        {
            let numbered = || format!("n{}", chart.names.len() + 1);
            let own = part(shape).map_or_else(numbered, |(_, name)| {
                name.replace(|c: char| !c.is_alphanumeric(), "_")
            });
            let is_free = |name: &String| {
                !RESERVED.split(' ').any(|it| it.eq_ignore_ascii_case(name))
                    && taken.insert(name.clone())
            };
            let name =
                std::iter::successors(Some(own), |name| Some(format!("{name}_"))).find(is_free);
            chart.names.insert(id, name.unwrap_or_default());
            let around =
                frames.iter().filter(|(_, it)| area(it) > area(shape) && it.rect.holds(shape.rect));
            let frame = around.min_by(|a, b| area(a.1).total_cmp(&area(b.1))).map(|(id, _)| *id);
            chart.members.entry(frame).or_default().push((id, shape));
        }
        chart.write_members(None, 1);
        shapes.iter().for_each(|(id, shape)| {
            chart.write_edge(shape, self.find(id).is_some_and(|it| it["lineStyle"] == "dashed"))
        });
        chart.text
    }
}

impl<'a> Chart<'a> {
    fn write_members(&mut self, frame: Option<&'a str>, depth: usize) {
        let indent = "  ".repeat(depth);
        for (id, shape) in self.members.remove(&frame).unwrap_or_default() {
            let (name, label) = (&self.names[id], quoted(&shape.text));
            let (open, close) =
                match (&shape.form, shape.icon.as_ref().map(|(icon, ..)| icon.as_str())) {
                    (Form::Ellipse, _) => ("([", "])"),
                    (_, Some("builtin:database")) => ("[(", ")]"),
                    (_, Some("builtin:diamond")) => ("{", "}"),
                    _ => ("[", "]"),
                };
            if is_frame(shape) {
                _ = write!(self.text, "\n{indent}subgraph {name}[{label}]");
                self.write_members(Some(id), depth + 1);
                _ = write!(self.text, "\n{indent}end");
            } else {
                _ = write!(self.text, "\n{indent}{name}{open}{label}{close}");
            }
        }
    }

    fn write_edge(&mut self, shape: &Shape, is_dashed: bool) {
        let Some(line) = shape.line() else { return };
        let [from, to] = line
            .ends
            .each_ref()
            .map(|end| Some((self.names.get(end.shape.as_deref()?)?, end.arrow != Arrow::None)));
        let (Some(mut from), Some(mut to)) = (from, to) else { return };
        if from.1 && !to.1 {
            std::mem::swap(&mut from, &mut to);
        }
        let shaft = match (is_dashed, to.1) {
            (true, true) => "-.->",
            (true, false) => "-.-",
            (false, true) => "-->",
            (false, false) => "---",
        };
        let label = if shape.text.is_empty() {
            String::new()
        } else {
            format!("|{}|", quoted(&shape.text))
        };
        _ = write!(
            self.text,
            "\n  {} {}{shaft}{label} {}",
            from.0,
            if from.1 { "<" } else { "" },
            to.0
        );
    }
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '\n' => "<br>".into(),
        '"' | '#' | '<' | '>' | '&' | '`' | '\\' => format!("#{};", u32::from(c)),
        c => c.to_string(),
    });
    format!("\"{}\"", if text.is_empty() { " ".into() } else { String::from_iter(escaped) })
}
