//! Times every tool through `/mcp`, on pages of several sizes, with and without an editor.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::agent::{Agent, text};
use crate::editor::Editor;
use crate::figures::{milliseconds, quantile};
use crate::product::Product;
use crate::sample;
use crate::server::Server;

#[derive(clap::Args)]
pub struct Options {
    /// The sizes of the page as HTML, in KB.
    #[arg(long, value_delimiter = ',', default_value = "10,100,900")]
    sizes: Vec<usize>,
    /// How many shapes each of those documents has.
    #[arg(long, value_delimiter = ',', default_value = "10,500,5000")]
    shapes: Vec<usize>,
    /// How often to call each tool on each page.
    #[arg(long, default_value_t = 30)]
    calls: usize,
    /// Time only the rows whose name has this in it.
    #[arg(long, default_value = "")]
    only: String,
    /// Makes other pages.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// What a call can refer to.
struct Known {
    page: String,
    other_page: String,
    canvas: String,
    heading: String,
    paragraph: String,
    blob: String,
    markdown: String,
}

/// A row's name, which starts with its tool, and the arguments of its nth call. Each row finds the
/// document as the rows above have left it.
type Row = (&'static str, fn(&Known, usize) -> Value);

const ROWS: &[Row] = &[
    ("get_prose", |_, _| json!({})),
    ("get_prose, as Markdown", |_, _| json!({ "format": "markdown" })),
    (
        "set_prose, whole page, one word",
        |it, n| json!({ "content": it.markdown.replace(sample::MARKER, &format!("word{n}")) }),
    ),
    ("get_outline", |_, _| json!({})),
    ("get_prose, one section", |it, _| json!({ "section": it.heading })),
    (
        "set_prose, one block",
        |it, n| json!({ "id": it.paragraph, "content": format!("Now take{n} is here.") }),
    ),
    (
        "edit_text",
        |_, n| json!({ "edits": [{ "find": " is here.", "replace": format!("{} is here.", n % 10) }] }),
    ),
    (
        "insert_block",
        |it, n| json!({ "id": it.paragraph, "content": format!("<p id=\"new{n}\">New.</p>") }),
    ),
    ("move_block", |it, n| json!({ "id": format!("new{n}"), "targetId": it.heading })),
    ("delete_block", |_, n| json!({ "id": format!("new{n}") })),
    (
        "insert_section",
        |it, n| json!({ "afterId": it.heading, "level": 3, "title": format!("Part {n}") }),
    ),
    (
        "restructure_outline",
        |it, n| json!({ "id": it.heading, "op": (["demote", "promote"][n % 2]) }),
    ),
    ("get_table", |_, _| json!({ "tableIndex": 0 })),
    (
        "edit_table",
        |_, n| json!({ "tableIndex": 0, "op": "setCellText", "row": 1, "col": 1, "text": n }),
    ),
    ("batch, two writes", |it, n| {
        let step = |word| json!({ "tool": "set_prose", "arguments": { "pageId": it.page, "id": it.paragraph, "content": format!("{word} {n}") } });
        json!({ "steps": [step("One"), step("Two")] })
    }),
    ("export_document", |_, _| json!({ "format": "html" })),
    ("docushark_search", |_, _| json!({ "query": "relay stores" })),
    ("search", |_, _| json!({ "query": "relay stores" })),
    ("fetch", |_, _| json!({})),
    ("get_changes", |_, _| json!({})),
    ("set_tags", |_, n| json!({ "tags": [n] })),
    ("query_documents", |_, _| json!({ "author": "load" })),
    ("check_links", |_, _| json!({})),
    ("add_comment", |it, _| json!({ "id": it.paragraph, "text": "Why?" })),
    ("reply_to_comment", |_, _| json!({ "text": "Because." })),
    ("list_comments", |_, _| json!({})),
    ("resolve_comment", |_, _| json!({})),
    (
        "insert_block, suggested",
        |it, _| json!({ "id": it.paragraph, "content": "New.", "suggest": true }),
    ),
    ("list_suggestions", |_, _| json!({})),
    ("reject_suggestion", |_, _| json!({})),
    ("save_version", |_, n| json!({ "name": n })),
    ("list_history", |_, _| json!({})),
    ("get_diff", |_, _| json!({})),
    ("revert", |_, _| json!({ "to": "0s" })),
    ("delete_version", |_, n| json!({ "version": n })),
    ("publish_document", |_, _| json!({ "listed": true })),
    ("list_published", |_, _| json!({})),
    ("unpublish_document", |_, _| json!({})),
    ("get_document", |_, _| json!({})),
    ("rename_document", |_, n| json!({ "name": format!("Name {n}") })),
    ("rename_prose_page", |_, n| json!({ "name": format!("Name {n}") })),
    (
        "reorder_prose_pages",
        |it, n| json!({ "order": ([[&it.other_page, &it.page], [&it.page, &it.other_page]][n % 2]) }),
    ),
    ("set_fields", |_, n| json!({ "fields": [{ "name": "Count", "value": n }] })),
    ("list_fields", |_, _| json!({})),
    ("add_reference", |_, n| json!({ "items": [{ "id": format!("ref{n}"), "title": "Tides" }] })),
    ("update_reference", |_, n| json!({ "id": format!("ref{n}"), "item": { "title": "Waves" } })),
    ("list_references", |_, _| json!({})),
    ("set_citation_style", |_, n| json!({ "style": (["mla", "apa"][n % 2]) })),
    ("delete_reference", |_, n| json!({ "id": format!("ref{n}") })),
    ("add_file", |_, n| json!({ "fileName": "a.txt", "base64": format!("{n:04}").repeat(4096) })),
    ("list_files", |_, _| json!({})),
    ("get_file", |it, _| json!({ "blobRef": it.blob })),
    ("list_icons", |_, _| json!({ "query": "s3" })),
    (
        "add_shape",
        |_, n| json!({ "shape": { "kind": "ellipse", "id": format!("new{n}"), "x": 300 * n, "y": -300 } }),
    ),
    ("connect", |_, n| json!({ "fromId": format!("new{n}"), "toId": format!("old{}", n % 10) })),
    ("update_shape", |_, n| json!({ "id": format!("new{n}"), "patch": { "y": -400 } })),
    ("get_shape", |_, _| json!({ "id": "old0" })),
    ("get_page", |_, _| json!({})),
    ("render_page", |_, _| json!({})),
    ("delete_shape", |_, n| json!({ "id": format!("new{n}") })),
    ("reorder_shapes", |_, _| json!({})),
    (
        "arrange_page, ten shapes",
        |_, _| json!({ "ids": Vec::from_iter((0..10).map(|n| format!("old{n}"))) }),
    ),
    ("add_shapes, ten", |_, _| json!({ "shapes": vec![json!({ "kind": "text" }); 10] })),
    (
        "generate_diagram, five nodes",
        |_, _| json!({ "mermaid": "graph TD; a --> b & c --> d --> e --> a" }),
    ),
    ("rename_canvas_page", |_, n| json!({ "name": format!("Name {n}") })),
    ("reorder_canvas_page", |it, _| json!({ "order": [it.canvas] })),
    ("add_canvas_page", |_, _| json!({})),
    ("delete_canvas_page", |_, _| json!({})),
    ("add_prose_page", |_, _| json!({ "content": "More." })),
    ("delete_prose_page", |_, _| json!({})),
    ("create_document, with that page", |it, _| json!({ "content": it.markdown })),
    ("list_documents", |_, _| json!({})),
    ("move_document", |_, n| json!({ "folder": format!("folder/{n}") })),
    ("share_document", |_, _| json!({ "user": "load", "permission": "view" })),
    ("transfer_document", |_, _| json!({ "user": "load" })),
    ("delete_document", |_, _| json!({})),
    ("get_storage", |_, _| json!({})),
    ("get_skills", |_, _| json!({})),
];

/// The tools whose results have an id under this key, and those that take the latest such ids.
const MAKERS: [(&str, &str); 5] = [
    ("add_prose_page", "id"),
    ("add_canvas_page", "id"),
    ("create_document", "id"),
    ("add_comment", "threadId"),
    ("insert_block", "suggestionId"),
];
const USERS: [(&str, &str); 6] = [
    ("delete_prose_page", "pageId"),
    ("delete_canvas_page", "pageId"),
    ("delete_document", "docId"),
    ("reply_to_comment", "threadId"),
    ("resolve_comment", "threadId"),
    ("reject_suggestion", "suggestionId"),
];

pub async fn run(options: &Options) -> Result<()> {
    let server = Server::start(Product::Remora).await?;
    let agent = Agent::new(&server, 0)?;
    let rows = Vec::from_iter(ROWS.iter().filter(|(name, _)| name.contains(&options.only)));
    let mut cells = vec![String::new(); rows.len()];
    for (&size, &shapes) in options.sizes.iter().zip(&options.shapes) {
        let markdown = sample::markdown(size * 1000, options.seed);
        let mut medians = Vec::new();
        for has_editor in [false, true] {
            let mut bench = Bench::new(&agent, &markdown, shapes).await?;
            let mut editor = Editor::join(&server.target(&bench.document, 0))
                .await
                .map(|it| has_editor.then_some(it))?;
            let mut column = Vec::new();
            for row in &rows {
                column.push(bench.time(row, options.calls).await?);
                if let Some(editor) = &mut editor {
                    editor.sync().await?;
                }
            }
            medians.push(column);
        }
        for (at, cell) in cells.iter_mut().enumerate() {
            *cell += &format!(
                " {:.2} / {:.2} |",
                milliseconds(medians[0][at]),
                milliseconds(medians[1][at])
            );
        }
    }
    println!(
        "| Median ms, with no editor / with one |{}",
        String::from_iter(
            options
                .sizes
                .iter()
                .zip(&options.shapes)
                .map(|(size, shapes)| format!(" {size} KB, {shapes} shapes |"))
        )
    );
    println!("|---|{}", "---|".repeat(options.sizes.len()));
    rows.iter().zip(cells).for_each(|((name, _), cell)| println!("| {name} |{cell}"));
    Ok(())
}

struct Bench<'a> {
    agent: &'a Agent,
    document: String,
    known: Known,
    /// The arguments that each tool takes.
    takes: BTreeMap<String, Value>,
    /// The ids that rows have made, for later ones to use.
    made: Vec<String>,
}

impl<'a> Bench<'a> {
    async fn new(agent: &'a Agent, markdown: &str, shapes: usize) -> Result<Self> {
        let created = agent.call("create_document", json!({ "content": markdown })).await?;
        let (document, page) = (text(&created, "/id")?, text(&created, "/prosePageId")?);
        let read = agent.call("get_prose", json!({ "docId": document })).await?;
        let (before, _) =
            text(&read, "/pages/0/content")?.split_once(sample::MARKER).unwrap_or_default();
        let last_id = |tag: &str| {
            before.rsplit(&format!("<{tag} id=\"")).next().and_then(|it| it.split('"').next())
        };
        let file = agent
            .call(
                "add_file",
                json!({ "docId": document, "fileName": "a", "base64": "YWJj".repeat(4096) }),
            )
            .await?;
        let shape = |n| json!({ "kind": "rectangle", "id": format!("old{n}"), "x": n % 70 * 200, "y": n / 70 * 160, "text": n });
        agent
            .call(
                "add_shapes",
                json!({ "docId": document, "shapes": Value::from_iter((0..shapes).map(shape)) }),
            )
            .await?;
        let other_page = agent.call("add_prose_page", json!({ "docId": document })).await?;
        let known = Known {
            page: page.into(),
            other_page: text(&other_page, "/id")?.into(),
            canvas: text(&created, "/canvasPageId")?.into(),
            heading: last_id("h2").unwrap_or_default().into(),
            paragraph: last_id("p").unwrap_or_default().into(),
            blob: text(&file, "/blobRef")?.into(),
            markdown: markdown.into(),
        };
        Ok(Self {
            agent,
            document: document.into(),
            known,
            takes: agent.tools().await?,
            made: Vec::new(),
        })
    }

    async fn time(&mut self, (name, arguments): &Row, calls: usize) -> Result<Duration> {
        let tool = name.split(',').next().unwrap_or(name);
        let mut times = Vec::new();
        for n in 0..calls {
            let mut arguments = arguments(&self.known, n);
            let is_on_canvas =
                ["shape", "connect", "diagram", "canvas", "get_page", "render", "arrange"]
                    .iter()
                    .any(|it| tool.contains(it));
            let page = if is_on_canvas { &self.known.canvas } else { &self.known.page };
            for (name, value) in [("docId", &self.document), ("pageId", page)] {
                if self.takes[&Agent::name(tool)].get(name).is_some() {
                    arguments[name] = json!(value);
                }
            }
            if tool == "reorder_shapes" {
                let read = self
                    .agent
                    .call("get_page", json!({ "docId": self.document, "fields": [] }))
                    .await?;
                arguments["order"] = read["shapes"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .rev()
                    .map(|it| it["id"].clone())
                    .collect();
            }
            if tool == "fetch" {
                arguments["id"] = json!(self.document);
            }
            if let Some((_, name)) = USERS.into_iter().find(|(user, _)| *user == tool) {
                let made = self.made.len().checked_sub(calls).map(|first| &self.made[first + n]);
                arguments[name] = json!(
                    made.with_context(|| format!("{tool} needs the row that makes its {name}"))?
                );
            }

            let (request, since) = (self.agent.request(tool, arguments)?, Instant::now());
            let answer = self.agent.send(request).await?;
            times.push(since.elapsed());
            let result = Agent::result(tool, &answer)?;
            let made = MAKERS.into_iter().filter(|(maker, _)| *maker == tool);
            self.made.extend(made.filter_map(|(_, key)| Some(result[key].as_str()?.to_owned())));
        }
        Ok(quantile(&mut times, 0.5))
    }
}
