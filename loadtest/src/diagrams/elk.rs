//! elkjs, given the same boxes, labels and spacings as our layout has, and otherwise its defaults.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::drawing::{Box, Drawing, Rect, Route, number};

pub struct Elk {
    process: Child,
    answers: BufReader<ChildStdout>,
}

fn options(direction: &str) -> Value {
    json!({
        "elk.algorithm": "layered", "elk.edgeRouting": "ORTHOGONAL", "elk.direction": direction.to_uppercase(),
        "elk.json.shapeCoords": "ROOT", "elk.json.edgeCoords": "ROOT",
        "elk.spacing.nodeNode": 36, "elk.spacing.edgeNode": 20, "elk.spacing.edgeEdge": 14,
        "elk.layered.spacing.nodeNodeBetweenLayers": 31, "elk.layered.spacing.edgeNodeBetweenLayers": 20,
        "elk.layered.spacing.edgeEdgeBetweenLayers": 14, "elk.padding": "[top=42,left=20,bottom=20,right=20]",
    })
}

impl Elk {
    pub fn start() -> Result<Self> {
        let mut node = crate::peers::node("elk.js")?;
        let mut process = node
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("node cannot be run")?;
        Ok(Self { answers: BufReader::new(process.stdout.take().context("no pipe")?), process })
    }

    pub fn lay_out(&mut self, ours: &Drawing, direction: &str) -> Result<(Drawing, Duration)> {
        let edge = |(at, Route { ends: [from, to], label, .. }): (usize, &Route)| {
            let labels = label.iter().map(|it| {
                sized(
                    *it,
                    json!({ "text": "label", "layoutOptions": { "elk.edgeLabels.inline": true } }),
                )
            });
            json!({ "id": at, "sources": [from], "targets": [to], "labels": Value::from_iter(labels) })
        };
        let mut graph = json!({ "id": "root", "layoutOptions": options(direction), "children": children(ours, None, direction) });
        graph["edges"] = ours.routes.iter().enumerate().map(edge).collect();
        if ours.boxes.iter().any(|it| it.is_frame) {
            graph["layoutOptions"]["elk.hierarchyHandling"] = "INCLUDE_CHILDREN".into();
        }
        writeln!(self.process.stdin.as_mut().context("no pipe")?, "{graph}")?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let (answer, mut drawing) =
            (serde_json::from_str(&line).context("elkjs failed")?, Drawing::default());
        read(&answer, &mut drawing);
        Ok((drawing, Duration::from_secs_f64(number(&answer["milliseconds"]) / 1e3)))
    }
}

impl Drop for Elk {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn sized([low, high]: Rect, mut item: Value) -> Value {
    (item["width"], item["height"]) = ((high[0] - low[0]).into(), (high[1] - low[1]).into());
    item
}

fn children(ours: &Drawing, parent: Option<&String>, direction: &str) -> Value {
    let parent_of = |inner: &Box| {
        let holds = |it: &&Box| {
            (0..2).all(|axis| {
                it.rect[0][axis] < inner.rect[0][axis] && inner.rect[1][axis] < it.rect[1][axis]
            })
        };
        ours.boxes.iter().filter(holds).max_by_key(|it| it.rect[0][0] as i64).map(|it| &it.id)
    };
    let child = |it: &Box| match it.is_frame {
        true => {
            json!({ "id": it.id, "layoutOptions": options(direction), "children": children(ours, Some(&it.id), direction) })
        }
        false => sized(it.rect, json!({ "id": it.id })),
    };
    ours.boxes.iter().filter(|it| !it.is_title && parent_of(it) == parent).map(child).collect()
}

fn read(node: &Value, drawing: &mut Drawing) {
    let list = |value: &'_ Value| value.as_array().cloned().unwrap_or_default();
    let point = |it: &Value| [number(&it["x"]), number(&it["y"])];
    let rect = |it: &Value| {
        [point(it), [point(it)[0] + number(&it["width"]), point(it)[1] + number(&it["height"])]]
    };
    for child in list(&node["children"]) {
        drawing.boxes.push(Box { rect: rect(&child), ..Box::default() });
        read(&child, drawing);
    }
    for edge in list(&node["edges"]) {
        let section = &edge["sections"][0];
        let points = [
            vec![section["startPoint"].clone()],
            list(&section["bendPoints"]),
            vec![section["endPoint"].clone()],
        ];
        let (points, label) =
            (points.concat().iter().map(point).collect(), edge["labels"].get(0).map(rect));
        drawing.routes.push(Route { points, label, ..Route::default() });
    }
}
