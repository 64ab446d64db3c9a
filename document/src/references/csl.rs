//! CSL-JSON as registries and models write it, narrowed to what hayagriva takes.

use hayagriva::citationberg::json::Item;
use serde_json::{Map, Value, json};

/// The usable part of an item.
pub fn narrow(id: &str, item: &Value) -> Option<Item> {
    let entries = item.as_object().into_iter().flatten();
    let mut item = Map::from_iter(
        entries.filter_map(|(key, value)| Some((key.clone(), variable(key, value)?))),
    );
    let kind = match item.get("type").and_then(Value::as_str).unwrap_or("document") {
        // Crossref answers with its own names.
        "journal-article" => "article-journal",
        "proceedings-article" => "paper-conference",
        "book-chapter" => "chapter",
        "monograph" | "edited-book" => "book",
        "posted-content" => "article",
        kind => kind,
    };
    item.extend([("type".into(), kind.into()), ("id".into(), id.into())]);
    serde_json::from_value(item.into()).ok()
}

fn variable(key: &str, value: &Value) -> Option<Value> {
    match (key, value) {
        ("issued" | "accessed" | "original-date" | "event-date", _) => date(value),
        ("author" | "editor" | "translator" | "container-author" | "director", _) => {
            let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            Some(Vec::from_iter(names.iter().filter_map(name)))
                .filter(|it| !it.is_empty())
                .map(Value::from)
        }
        (_, Value::Array(values)) => text(values.first()?).map(Value::from),
        _ => text(value).map(Value::from),
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn name(name: &Value) -> Option<Value> {
    const PARTS: [&str; 5] =
        ["family", "given", "suffix", "non-dropping-particle", "dropping-particle"];

    if text(&name["family"]).is_none() {
        let whole =
            [&name["literal"], &name["name"], &name["given"], name].into_iter().find_map(text)?;
        return Some(json!({ "literal": whole }));
    }
    Some(PARTS.into_iter().filter_map(|part| Some((part, text(&name[part])?))).collect())
}

/// The year, month and day on which it starts. hayagriva panics on a range.
fn date(date: &Value) -> Option<Value> {
    let parts = match date["date-parts"][0].as_array() {
        Some(parts) => Vec::from_iter(parts.iter().map_while(text)),
        None => {
            let spelled = [&date["raw"], &date["literal"], date].into_iter().find_map(text)?;
            let numbers =
                spelled.split(|c: char| !c.is_ascii_digit()).skip_while(|it| it.len() != 4);
            numbers.map(str::to_owned).collect()
        }
    };
    let numbers = parts.iter().zip([-9999..=9999, 1..=12, 1..=31]);
    let parts = Vec::from_iter(
        numbers.map_while(|(part, range)| part.parse::<i16>().ok().filter(|it| range.contains(it))),
    );
    (!parts.is_empty()).then(|| json!({ "date-parts": [parts] }))
}
