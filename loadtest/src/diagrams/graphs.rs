//! The graphs, as arguments of `generate_diagram`.

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};

macro_rules! named {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../graphs/", $name, ".json")))),*] };
}

pub fn all(seed: u64) -> Result<Vec<(String, Value)>> {
    let realistic = named!(
        "web-shop",
        "microservices",
        "kubernetes",
        "tcp",
        "order-states",
        "ci-pipeline",
        "data-platform",
        "modules"
    );
    let mut all = Vec::new();
    for (name, text) in realistic {
        all.push((name.into(), serde_json::from_str(text)?));
    }
    let random = &mut Rng::with_seed(seed);
    for (kind, nodes, edges) in [
        ("acyclic", 30, 45),
        ("cyclic", 50, 80),
        ("local", 100, 170),
        ("acyclic", 200, 300),
        ("local", 500, 1000),
        ("cyclic", 500, 1000),
    ] {
        all.push((format!("random-{kind}-{nodes}"), made_up(kind, nodes, edges, random)));
    }
    Ok(all)
}

/// In a local graph, edges join nodes that were made at about the same time, and a few point back.
fn made_up(kind: &str, nodes: usize, edges: usize, random: &mut Rng) -> Value {
    let edge = |at: usize| {
        let to = if at + 1 < nodes { at + 1 } else { random.usize(1..nodes) };
        let from = random.usize(if kind == "local" { to.saturating_sub(30) } else { 0 }..to);
        let points_back = random.f64()
            < if kind == "cyclic" {
                0.3
            } else if kind == "local" {
                0.05
            } else {
                0.0
            };
        let [from, to] = if points_back { [to, from] } else { [from, to] };
        json!({ "from": format!("n{from}"), "to": format!("n{to}"), "label": at.is_multiple_of(10).then_some("calls") })
    };
    let edges = Value::from_iter((0..edges).map(edge));
    let node = |at| json!({ "id": format!("n{at}"), "label": format!("{}Service {at}", "Long ".repeat(random.usize(0..3))) });
    json!({ "nodes": Value::from_iter((0..nodes).map(node)), "edges": edges })
}
