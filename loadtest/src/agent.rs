//! An MCP client that calls tools and nothing else.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use reqwest::Request;
use serde_json::{Value, json};

use crate::server::Server;

const PREFIX: &str = "docushark_";

pub struct Agent {
    http: reqwest::Client,
    url: String,
    token: String,
}

impl Agent {
    pub fn new(server: &Server, pod: usize) -> Result<Self> {
        let http = reqwest::Client::builder().no_proxy().build()?;
        Ok(Self { http, url: format!("{}/mcp", server.origins[pod]), token: server.token.clone() })
    }

    /// A tool's full name.
    pub fn name(tool: &str) -> String {
        let is_full = tool.starts_with(PREFIX) || ["search", "fetch"].contains(&tool);
        format!("{}{tool}", if is_full { "" } else { PREFIX })
    }

    /// The result of a call that must succeed.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        Self::result(tool, &self.send(self.request(tool, arguments)?).await?)
    }

    /// Each tool's arguments, by its name.
    pub async fn tools(&self) -> Result<BTreeMap<String, Value>> {
        let listed: Value =
            serde_json::from_slice(&self.send(self.post("tools/list", json!({}))?).await?)?;
        let tool = |tool: &Value| {
            Ok((text(tool, "/name")?.to_owned(), tool["inputSchema"]["properties"].clone()))
        };
        listed["result"]["tools"].as_array().into_iter().flatten().map(tool).collect()
    }

    /// The three steps of a call are apart, so that the client's own JSON work need not be timed.
    pub fn request(&self, tool: &str, arguments: Value) -> Result<Request> {
        self.post("tools/call", json!({ "name": Self::name(tool), "arguments": arguments }))
    }

    pub async fn send(&self, request: Request) -> Result<Vec<u8>> {
        Ok(self.http.execute(request).await?.error_for_status()?.bytes().await?.into())
    }

    pub fn result(tool: &str, answer: &[u8]) -> Result<Value> {
        let result = &mut serde_json::from_slice::<Value>(answer)?["result"];
        ensure!(result["isError"] == false, "{tool} was refused: {}", result["content"][0]["text"]);
        Ok(result["structuredContent"].take())
    }

    fn post(&self, method: &str, params: Value) -> Result<Request> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        Ok(self.http.post(&self.url).bearer_auth(&self.token).json(&body).build()?)
    }
}

/// The string at a JSON pointer in a result.
pub fn text<'a>(result: &'a Value, pointer: &str) -> Result<&'a str> {
    result.pointer(pointer).and_then(Value::as_str).with_context(|| format!("no {pointer}"))
}
