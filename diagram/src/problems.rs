//! What is wrong with a page, in words, for an agent that cannot look closely.

use std::collections::BTreeSet;

use crate::{Form, Point, Rect, Shape, Shapes, icons, text};

/// Beyond this many, the search stops.
const MOST: usize = 50;

#[derive(Clone, Copy)]
enum Part {
    Body,
    /// A label that is not inside a body.
    Label,
    Segment(Point, Point),
}

/// One sentence for each fault among the shapes that reach into `view`.
pub fn problems(shapes: &Shapes, view: Rect) -> Vec<String> {
    let (mut found, mut parts) = (BTreeSet::new(), Vec::new());
    for (id, shape) in
        shapes.iter().filter(|(_, it)| it.is_visible && it.rect.grown(1.0).overlaps(view))
    {
        found.extend(own_problems(shapes, id, shape));
        let label = shape.label().filter(|_| !shape.encloses_label());
        parts.extend(label.map(|(rect, _)| (rect, id, Part::Label)));
        parts.extend(shape.is_solid().then(|| (shape.bounds().grown(-0.5), id, Part::Body)));
        let segments =
            shape.line().filter(|it| it.is_connector).into_iter().flat_map(|it| it.path.segments());
        parts.extend(segments.map(|(a, b)| (Rect::between(a, b), id, Part::Segment(a, b))));
    }
    parts.sort_by(|a, b| a.0.min_x.total_cmp(&b.0.min_x));
    let bodies =
        Vec::from_iter(parts.iter().filter(|it| matches!(it.2, Part::Body)).map(|it| it.0));
    let is_frame = |rect: Rect| {
        let inside = bodies[bodies.partition_point(|it| it.min_x < rect.min_x)..].iter();
        inside.take_while(|it| it.min_x < rect.max_x).any(|it| rect.holds(*it))
    };
    let frames =
        Vec::from_iter(parts.iter().map(|it| matches!(it.2, Part::Body) && is_frame(it.0)));

    for (at, first) in parts.iter().enumerate() {
        let later =
            parts.iter().zip(&frames).skip(at + 1).take_while(|(it, _)| it.0.min_x < first.0.max_x);
        for other in later.filter(|(it, _)| it.1 != first.1 && it.0.overlaps(first.0)) {
            let pair = [(first, &frames[at]), other];
            for [((a, a_id, a_part), _), ((b, b_id, b_part), is_frame)] in
                [pair, [pair[1], pair[0]]]
            {
                found.extend(match (a_part, b_part) {
                    (Part::Body, Part::Body) if a_id < b_id && !a.holds(*b) && !b.holds(*a) => {
                        Some(format!("{a_id} and {b_id} overlap."))
                    }
                    (Part::Label, Part::Label) if a_id < b_id => {
                        Some(format!("The labels of {a_id} and {b_id} overlap."))
                    }
                    (Part::Label, Part::Body) if !is_frame => {
                        Some(format!("The label of {a_id} covers {b_id}."))
                    }
                    (Part::Segment(from, to), Part::Body)
                        if !is_frame && b.is_cut_by(*from, *to) =>
                    {
                        let is_own = shapes[*a_id]
                            .line()
                            .is_some_and(|it| it.attached().any(|it| it == *b_id));
                        (!is_own).then(|| format!("The connector {a_id} passes through {b_id}."))
                    }
                    _ => None,
                });
            }
        }
        if found.len() > MOST {
            return found.into_iter().take(MOST).chain(["There are more.".into()]).collect();
        }
    }
    found.into_iter().collect()
}

fn own_problems(shapes: &Shapes, id: &str, shape: &Shape) -> Vec<String> {
    let mut found = Vec::new();
    if shape.clips_label() {
        let size = shape.fitting_size();
        found.push(format!(
            "The label of {id} is clipped; w {} and h {} would hold it.",
            size.w, size.h
        ));
    }
    if let Some(character) = shape.text.chars().find(|it| !text::is_drawable(*it)) {
        found.push(format!("A PNG cannot show {character:?} in {id}; SVG and editors can."));
    }
    if let Some((icon, ..)) = shape.icon.as_ref().filter(|(icon, ..)| icons::get(icon).is_none()) {
        found.push(format!("The icon {icon:?} of {id} is not drawn, because list_icons lacks it."));
    }
    if let Some(line) = shape.line().filter(|line| line.is_connector) {
        for ((end, point), name) in line.ends.iter().zip(line.path.ends()).zip(["start", "end"]) {
            let is_on = |it: &Shape| {
                matches!(it.form, Form::Group(_)) || it.bounds().grown(8.0).holds(point.into())
            };
            if !end.shape.as_ref().and_then(|it| shapes.get(it)).is_some_and(is_on) {
                found.push(format!("The connector {id} is loose at its {name}."));
            }
        }
    }
    found
}
