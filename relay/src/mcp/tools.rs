//! The operations as MCP tools.

use std::sync::LazyLock;

use remora_ops::{CATALOGUE, Context, Definition, Effect, Group, INSTRUCTIONS};
use remora_protocol::{Code, Refusal};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use strum::VariantNames;

const PREFIX: &str = "docushark_";

static TOOLS: LazyLock<Vec<(Group, Tool)>> =
    LazyLock::new(|| CATALOGUE.iter().map(|it| (it.info.group, describe(it))).collect());

fn describe(Definition { info, description, schema, .. }: &Definition) -> Tool {
    let is_read = info.effect == Effect::Reads;
    let mut hints =
        ToolAnnotations::with_title(info.title).read_only(is_read).open_world(info.is_open_world);
    if !is_read {
        hints = hints.destructive(info.effect == Effect::Destroys).idempotent(info.is_idempotent);
    }
    Tool::new(format!("{PREFIX}{}", info.name), description.clone(), schema.clone())
        .with_title(info.title)
        .with_annotations(hints)
}

/// The groups that `?tools=` asks to have listed, or `None` for all.
#[derive(Clone)]
pub struct Subset(Option<Vec<Group>>);

impl Subset {
    pub fn parse(names: Option<&str>) -> Result<Self, String> {
        let group = |name: &str| {
            let known = Group::VARIANTS.join(", ");
            name.trim()
                .parse()
                .map_err(|_| format!("There is no group of tools {name:?}; there are {known}."))
        };
        let names = names.filter(|names| !names.is_empty());
        names.map(|names| names.split(',').map(group).collect()).transpose().map(Self)
    }

    fn has(&self, group: Group) -> bool {
        group == Group::Documents || self.0.as_ref().is_none_or(|groups| groups.contains(&group))
    }
}

pub struct Tools;

/// What the endpoint attached to the request.
fn attached(request: &RequestContext<RoleServer>) -> Result<&(Context, Subset), ErrorData> {
    let parts = request.extensions.get::<http::request::Parts>();
    parts
        .and_then(|parts| parts.extensions.get())
        .ok_or_else(|| ErrorData::internal_error("no caller", None))
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        capabilities.tools.iter_mut().for_each(|tools| tools.list_changed = Some(false));
        let server =
            Implementation::new("docushark", env!("CARGO_PKG_VERSION")).with_title("Remora");
        ServerConfig::new(capabilities).with_server_info(server).with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let (_, subset) = attached(&request)?;
        let tools = TOOLS.iter().filter(|(group, _)| subset.has(*group));
        Ok(ListToolsResult::with_all_items(tools.map(|(_, tool)| tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (context, _) = attached(&request)?;
        let answer = match call.name.strip_prefix(PREFIX).and_then(remora_ops::find) {
            Some(operation) => {
                operation.call(call.arguments.unwrap_or_default(), context.clone()).await
            }
            None => {
                let message =
                    format!("The tool {:?} was not found; tools/list has the names.", call.name);
                Err(Refusal::new(Code::UnknownTool, message))
            }
        };
        let refused =
            |refusal: Refusal| CallToolResult::error(vec![ContentBlock::text(refusal.to_string())]);
        Ok(answer.map_or_else(refused, CallToolResult::structured).into())
    }
}
