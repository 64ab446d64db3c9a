//! An MCP client that calls tools and nothing else.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::server::Server;

pub struct Agent {
    http: reqwest::Client,
    url: String,
    token: String,
}

impl Agent {
    pub fn new(server: &Server) -> Result<Self> {
        let http = reqwest::Client::builder().no_proxy().build()?;
        Ok(Self { http, url: server.mcp_url(), token: server.token.clone() })
    }

    /// The result of a call that must succeed.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let params = json!({ "name": format!("docushark_{tool}"), "arguments": arguments });
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let request = self.http.post(&self.url).bearer_auth(&self.token).json(&call);
        let mut answer: Value = request.send().await?.error_for_status()?.json().await?;
        let result = &mut answer["result"];
        ensure!(result["isError"] == false, "{tool} was refused: {}", result["content"][0]["text"]);
        Ok(result["structuredContent"].take())
    }
}

/// The string at a JSON pointer in a result.
pub fn text<'a>(result: &'a Value, pointer: &str) -> Result<&'a str> {
    result.pointer(pointer).and_then(Value::as_str).with_context(|| format!("no {pointer}"))
}
