//! What rmcp asks of a server: the operations as tools, and the prompts and resources.

use std::sync::{Arc, LazyLock, OnceLock};

use remora_ops::guidance::INSTRUCTIONS;
use remora_ops::{CATALOGUE, Context, Definition, Effect, Group, Info, Signature};
use remora_protocol::{Code, Refusal};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use strum::VariantNames;
use tracing::{Instrument, Span};

use super::{prompts, resources};

static TOOLS: LazyLock<Vec<(Info, Tool)>> = LazyLock::new(|| {
    CATALOGUE.iter().filter_map(|it| Some((it.info, describe(it.info.tool_name()?, it)))).collect()
});

fn describe(name: String, definition: &Definition) -> Tool {
    let (info, Signature { description, schema, .. }) = (definition.info, definition.signature());
    let is_read = info.is_read();
    let mut hints =
        ToolAnnotations::with_title(info.title).read_only(is_read).open_world(info.is_open_world);
    if !is_read {
        hints = hints.destructive(info.effect == Effect::Destroys).idempotent(info.is_idempotent);
    }
    Tool::new(name, description.clone(), schema.clone())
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

pub struct Handler;

/// What the endpoint attaches to a request.
#[derive(Clone)]
pub struct Attached {
    pub context: Context,
    pub subset: Subset,
    /// That of the HTTP request, since rmcp runs a call in a task of its own.
    pub span: Span,
    /// Where a refusal is left, since a tool cannot set the HTTP status itself.
    pub refused: Arc<OnceLock<Code>>,
}

fn attached(request: &RequestContext<RoleServer>) -> Result<&Attached, ErrorData> {
    let parts = request.extensions.get::<http::request::Parts>();
    parts
        .and_then(|parts| parts.extensions.get())
        .ok_or_else(|| ErrorData::internal_error("no caller", None))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .build();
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
        let Attached { subset, context, .. } = attached(&request)?;
        let tools =
            TOOLS.iter().filter(|(info, _)| subset.has(info.group) && context.may_run(*info));
        Ok(ListToolsResult::with_all_items(tools.map(|(_, tool)| tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Attached { context, refused, span, .. } = attached(&request)?;
        let calling = async {
            let operation = remora_ops::find_tool(&call.name)?;
            operation.call(call.arguments.unwrap_or_default(), context.clone()).await
        };
        let answer = calling
            .instrument(span.clone())
            .await
            .inspect_err(|refusal| _ = refused.set(refusal.code));
        Ok(answer.map_or_else(failure, success).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(prompts::list())
    }

    async fn get_prompt(
        &self,
        wanted: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        prompts::get(&wanted).map(Into::into)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        resources::list(&attached(&request)?.context).await
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(resources::templates())
    }

    async fn read_resource(
        &self,
        wanted: ReadResourceRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        resources::read(&attached(&request)?.context, &wanted.uri).await.map(Into::into)
    }
}

/// Clients that are given structured content show nothing else, so a picture comes without it.
fn success(mut result: serde_json::Value) -> CallToolResult {
    match remora_ops::take_image(&mut result) {
        Some((mime_type, base64)) => CallToolResult::success(vec![
            ContentBlock::text(result.to_string()),
            ContentBlock::image(base64, mime_type),
        ]),
        None => CallToolResult::structured(result),
    }
}

fn failure(refusal: Refusal) -> CallToolResult {
    let texts = match refusal.code {
        // Scripts written for DocuShark compare the first text with the bare code.
        Code::RateLimit => vec![refusal.code.to_string(), refusal.message],
        _ => vec![refusal.to_string()],
    };
    CallToolResult::error(texts.into_iter().map(ContentBlock::text).collect())
}
