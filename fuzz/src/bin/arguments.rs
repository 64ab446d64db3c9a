//! Arguments are coerced and parsed, and those that parse are drawn on a canvas, one call after another.
#![no_main]

// These are private to a crate that would bring the whole server along.
#[allow(dead_code)]
#[path = "../../../ops/src/contract/arguments.rs"]
mod arguments;
#[allow(dead_code)]
#[path = "../../../ops/src/contract/schema.rs"]
mod schema;

use std::sync::LazyLock;

use remora_document::canvas::dsl::{NewShape, Patch};
use remora_document::canvas::{Manner, Plan, Sheet};
use remora_document::{Draft, Fixes};
use remora_protocol::Refusal;
use serde_json::{Map, Value};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Call {
    shapes: Option<Vec<NewShape>>,
    id: Option<String>,
    patch: Option<Patch>,
    #[serde(flatten)]
    plan: Plan,
    #[serde(flatten)]
    manner: Manner,
    prune: Option<bool>,
}

static SCHEMA: LazyLock<Value> = LazyLock::new(schema::of::<Call>);

fn draw(mut given: Map<String, Value>, sheet: &mut Sheet<'_, '_, '_>) -> Result<(), Refusal> {
    arguments::prepare(&mut given, &SCHEMA, true)?;
    let Call { shapes, id, patch, mut plan, manner, prune } =
        arguments::parse(&given.into(), &SCHEMA)?;
    match (shapes, id, patch) {
        (Some(shapes), ..) => _ = sheet.add(&shapes)?,
        (_, Some(id), Some(patch)) => _ = sheet.update(&id, &patch, &mut Fixes::default())?,
        (_, Some(id), None) => _ = sheet.delete(vec![id]),
        _ if plan.nodes.is_empty() => _ = sheet.arrange(None, manner)?,
        _ => {
            plan.settle()?;
            sheet.generate("d", &plan, manner, prune == Some(true), Fixes::default())?;
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut draft = Draft::default();
    for given in serde_json::Deserializer::from_slice(data).into_iter().map_while(Result::ok) {
        _ = draft.edit(|edit| edit.on_canvas("c", 0, |sheet| draw(given, sheet)));
    }
    _ = draft.edit(|edit| edit.on_canvas("c", 0, |it| Ok(it.picture(None, |it| it.svg()))));
    remora_fuzz::check_readable(&mut draft);
});
