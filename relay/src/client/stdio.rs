//! `relay mcp`: MCP on standard input and output. Each message is passed on to a relay's `/mcp`.

use std::cell::RefCell;
use std::io::{BufRead, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use remora_ops::IDEMPOTENCY_KEY;
use serde_json::{Value, json};

use super::{Client, Request, folders};
use crate::settings::{Flags, LogFormat};
use crate::telemetry::Telemetry;

const MOST_AT_ONCE: usize = 32;
const PARSE_ERROR: i32 = -32700;
const INTERNAL_ERROR: i32 = -32603;

struct Bridge<'a> {
    client: &'a Client,
    path: String,
    /// What `initialize` agreed on.
    version: RefCell<Option<String>>,
}

pub async fn run(mut flags: Flags, tools: Option<&str>, directory: Option<&Path>) -> Result<()> {
    let _telemetry = Telemetry::start(LogFormat::Text)?;
    let Some(directory) = directory else { return serve(&Client::new(&flags)?, tools).await };
    ensure!(directory.is_dir(), "{} is not a directory.", directory.display());
    let data = directory.join(".remora/data");
    ensure!(
        !data.ancestors().take(2).any(Path::is_symlink),
        "{} is behind a symbolic link.",
        data.display()
    );
    flags.data_dir.get_or_insert_with(|| data.to_string_lossy().into());
    let client = Client::new(&flags)?;
    folders::around(&client, directory, serve(&client, tools)).await
}

/// Serves until standard input ends and all of it is answered.
async fn serve(client: &Client, tools: Option<&str>) -> Result<()> {
    let (sender, mut lines) = tokio::sync::mpsc::channel(1);
    std::thread::spawn(move || {
        std::io::stdin()
            .lock()
            .split(b'\n')
            .map_while(Result::ok)
            .try_for_each(|it| sender.blocking_send(it))
    });

    let query = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(tools.map(|it| ("tools", it)))
        .finish();
    let bridge = Bridge { client, path: format!("/mcp?{query}"), version: RefCell::default() };
    let answers =
        stream::poll_fn(|context| lines.poll_recv(context)).map(|line| bridge.answer(line));
    let mut answers = answers.buffer_unordered(MOST_AT_ONCE);
    while let Some(answer) = answers.next().await {
        answer.into_iter().try_for_each(|it| writeln!(std::io::stdout(), "{it}"))?;
    }
    Ok(())
}

fn failure(id: &Value, code: i32, message: impl ToString) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message.to_string() } })
}

/// So that a write is made once, also if the relay goes away before it answers.
fn add_key(message: &mut Value) {
    if let Some(batch) = message.as_array_mut() {
        return batch.iter_mut().for_each(add_key);
    }
    let tool = message["params"]["name"].as_str().filter(|_| message["method"] == "tools/call");
    if tool.and_then(|name| remora_ops::find_tool(name).ok()).is_some_and(|it| it.info.takes_key())
        && let Some(arguments) = message["params"]["arguments"].as_object_mut()
        && arguments.get(IDEMPOTENCY_KEY).is_none_or(|key| key.is_null() || key == "")
    {
        arguments.insert(IDEMPOTENCY_KEY.into(), remora_auth::secret().into());
    }
}

impl Bridge<'_> {
    async fn answer(&self, line: Vec<u8>) -> Option<Value> {
        let text = Some(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii())
            .filter(|it| !it.is_empty())?;
        let mut message: Value = match serde_json::from_slice(text) {
            Ok(message) => message,
            Err(error) => return Some(failure(&Value::Null, PARSE_ERROR, error)),
        };
        add_key(&mut message);
        let answer = self
            .pass_on(&message)
            .await
            .unwrap_or_else(|error| failure(&message["id"], INTERNAL_ERROR, error));
        if let Some(version) = answer["result"]["protocolVersion"].as_str() {
            self.version.replace(Some(version.into()));
        }
        let is_notification = message.is_object() && message.get("id").is_none();
        Some(answer).filter(|it| !it.is_null() && !is_notification)
    }

    async fn pass_on(&self, message: &Value) -> Result<Value> {
        let (mut request, params) =
            (Request::post(&self.path, message.to_string()), &message["params"]);
        let version =
            params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str().map(Into::into);
        let name = params["name"].as_str().or(params["uri"].as_str()).map(|name| {
            match name.bytes().all(|it| it.is_ascii_graphic()) {
                true => name.into(),
                false => format!("=?base64?{}?=", BASE64_STANDARD.encode(name)),
            }
        });
        let headers = [
            ("mcp-protocol-version", version.or_else(|| self.version.borrow().clone())),
            ("mcp-method", message["method"].as_str().map(String::from)),
            ("mcp-name", name),
        ];
        for (name, value) in headers {
            value.map(|it| it.try_into().map(|it| request.headers.insert(name, it))).transpose()?;
        }

        let reply = self.client.send(&request).await?;
        Ok(match reply.json() {
            _ if reply.status == 202 => Value::Null,
            answer if answer.is_array() || answer.get("jsonrpc").is_some() => answer,
            other => failure(
                &message["id"],
                INTERNAL_ERROR,
                format_args!("The relay answered {}: {}", reply.status, other["error"]),
            ),
        })
    }
}
