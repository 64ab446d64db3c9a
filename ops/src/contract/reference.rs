//! The reference of all tools, in Markdown.

use serde_json::Value;
use strum::VariantNames;

use crate::contract::IDEMPOTENCY_KEY;
use crate::{CATALOGUE, Definition, Effect, Group, Signature, TOOL_PREFIX};

/// The text of `docs/tools.md`.
pub fn reference() -> String {
    let mut text = format!(
        "# Tools\n\n`relay tools` prints this page. Each name starts with `{TOOL_PREFIX}`, and each \
         write also takes an\n[`{IDEMPOTENCY_KEY}`](agents.md#repeating-a-write). Arguments in bold are required.\n\
         Without the prefix, each is also an operation of the [HTTP API and the command line](api.md).\n"
    );
    for group in Group::VARIANTS {
        text += &format!("\n## The group `{group}`\n");
        text.extend(CATALOGUE.iter().filter(|it| it.info.group.to_string() == *group).map(entry));
    }
    text
}

fn entry(definition: &Definition) -> String {
    let (info, Signature { description, schema, .. }) = (definition.info, definition.signature());
    let effect = match info.effect {
        Effect::Reads => "Reads.",
        Effect::Writes => "Writes.",
        Effect::Destroys => "Writes, and can remove.",
    };
    let offer = match (info.tool_name(), info.alias) {
        (None, _) => " Not offered to agents.".into(),
        (_, Some(alias)) => format!(" Its tool is `{alias}`, with no prefix."),
        _ => String::new(),
    };
    let rows = rows(&schema.clone().into(), "");
    let table =
        if rows.is_empty() { "" } else { "\n| Argument | Type | Meaning |\n|---|---|---|\n" };
    format!(
        "\n### `{}`\n\n*{effect}{offer}* {}\n{table}{rows}",
        info.name,
        description.replace('\n', "\n\n")
    )
}

fn rows(schema: &Value, prefix: &str) -> String {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let row = |(name, property): (&String, &Value)| {
        let is_required =
            schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let (bold, meaning) = (
            if is_required { "**" } else { "" },
            property["description"].as_str().unwrap_or_default(),
        );
        let inner = rows(property, &format!("{prefix}{name}."))
            + &rows(&property["items"], &format!("{prefix}{name}[]."));
        format!(
            "| {bold}`{prefix}{name}`{bold} | {} | {} |\n{inner}",
            type_of(property),
            meaning.replace('|', "\\|")
        )
    };
    properties.filter(|(name, _)| *name != IDEMPOTENCY_KEY).map(row).collect()
}

fn type_of(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str().unwrap_or_default()) {
        (Some(names), _) => {
            Vec::from_iter(names.iter().filter_map(Value::as_str).map(|it| format!("`{it}`")))
                .join(", ")
        }
        (_, "array") => format!("list of {}", type_of(&schema["items"])),
        (_, other) => other.to_owned(),
    }
}
