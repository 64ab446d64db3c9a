//! What a reader would count and complain of.

use std::collections::BTreeSet;

use super::drawing::{Drawing, Rect, Route};

/// Lines that are nearer than this look like one.
const TOUCHING: f64 = 2.5;

/// Each straight piece as a flat rectangle, with the index of its route.
fn segments(drawing: &Drawing) -> Vec<(usize, Rect)> {
    let of = |(at, route): (usize, &Route)| {
        let flat = |[a, b]: [[f64; 2]; 2]| {
            [[a[0].min(b[0]), a[1].min(b[1])], [a[0].max(b[0]), a[1].max(b[1])]]
        };
        Vec::from_iter(route.points.windows(2).map(|pair| (at, flat([pair[0], pair[1]]))))
    };
    drawing.routes.iter().enumerate().flat_map(of).collect()
}

/// How far they overlap along an axis, or minus the gap between them.
fn overlap(a: Rect, b: Rect, axis: usize) -> f64 {
    a[1][axis].min(b[1][axis]) - a[0][axis].max(b[0][axis])
}

fn meet(a: Rect, b: Rect) -> bool {
    (0..2).all(|axis| a[0][axis] + 0.1 < b[1][axis] && b[0][axis] + 0.1 < a[1][axis])
}

/// How often two connectors cross, and at how many places. The first is more where lines are shared.
pub fn crossings(drawing: &Drawing) -> [usize; 2] {
    let (upright, level): (Vec<_>, Vec<_>) =
        segments(drawing).into_iter().partition(|(_, it)| it[1][0] - it[0][0] < 0.01);
    let (mut pairs, mut points) = (0, BTreeSet::new());
    for (route, a) in &upright {
        for (_, b) in level.iter().filter(|(other, b)| other != route && meet(*a, *b)) {
            pairs += 1;
            points.insert([a[0][0], b[0][1]].map(|it| it.round() as i64));
        }
    }
    [pairs, points.len()]
}

pub fn area(drawing: &Drawing) -> f64 {
    let rects = drawing
        .boxes
        .iter()
        .map(|it| it.rect)
        .chain(drawing.routes.iter().filter_map(|it| it.label));
    let points = Vec::from_iter(
        rects.flatten().chain(drawing.routes.iter().flat_map(|it| it.points.clone())),
    );
    let extent = |axis: usize| {
        let along = || points.iter().map(|it| it[axis]);
        along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
    };
    extent(0) * extent(1)
}

pub fn faults(drawing: &Drawing) -> Vec<String> {
    let (segments, mut faults) = (segments(drawing), Vec::new());
    let solids = Vec::from_iter(drawing.boxes.iter().filter(|it| !it.is_frame));
    let labels = Vec::from_iter(drawing.routes.iter().filter_map(|it| it.label));
    faults.extend(
        solids
            .iter()
            .filter(|it| it.clips_label)
            .map(|it| format!("a label is clipped in {:?}", it.rect)),
    );
    let areas = Vec::from_iter(solids.iter().map(|it| it.rect).chain(labels));
    for (at, area) in areas.iter().enumerate() {
        faults.extend(
            areas[..at]
                .iter()
                .filter(|it| meet(**it, *area))
                .map(|it| format!("{it:?} covers {area:?}")),
        );
    }
    for (at, (route, a)) in segments.iter().enumerate() {
        faults.extend(
            (overlap(*a, *a, 0).min(overlap(*a, *a, 1)) > 0.0).then(|| format!("{a:?} is slanted")),
        );
        faults.extend(
            solids
                .iter()
                .filter(|it| meet(it.rect, *a))
                .map(|it| format!("{a:?} passes through {:?}", it.rect)),
        );
        let is_unrelated = |other: usize| {
            (0..2).all(|end| drawing.routes[*route].ends[end] != drawing.routes[other].ends[end])
        };
        let runs_along = |b: Rect| {
            (0..2).any(|axis| overlap(*a, b, axis) > 0.0 && overlap(*a, b, 1 - axis) > -TOUCHING)
        };
        let shared =
            segments[..at].iter().filter(|(other, b)| runs_along(*b) && is_unrelated(*other));
        faults.extend(shared.map(|(_, b)| format!("{a:?} runs along {b:?}")));
    }
    faults
}
