//! The contract: what an operation is, and how one is called with JSON.

mod arguments;
mod info;
mod schema;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use remora_actors::{Document, Job, Need, Registry, Session};
use remora_auth::Caller;
use remora_protocol::{Code, Refusal};
use remora_store::{Address, Documents, Level};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use info::{Effect, Group, Info};

/// An operation on the workspace.
pub trait Operation: DeserializeOwned + JsonSchema + Send + 'static {
    /// Its name and annotations.
    const INFO: Info;
    /// Its result, a JSON object.
    type Output: Serialize;
    /// Does it.
    fn run(self, context: Context) -> impl Future<Output = Result<Self::Output, Refusal>> + Send;
}

/// An operation on one document. The contract adds the `docId` argument and checks access: view
/// for one that only reads, and edit for any other.
pub trait DocumentOperation: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// Its name and annotations.
    const INFO: Info;
    /// Its result, a JSON object.
    type Output: Serialize;
    /// Does it, on a draft. If this fails, nothing is written.
    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Self::Output, Refusal>;
}

/// Who is calling, and what they call on.
#[derive(Clone)]
pub struct Context {
    /// The caller.
    pub caller: Arc<Caller>,
    /// Resident documents.
    pub registry: Registry,
    /// The catalogue.
    pub store: Arc<dyn Documents>,
}

impl Context {
    /// A document of the caller's workspace.
    pub(crate) fn open(&self, id: &str) -> Result<Document, Refusal> {
        self.registry.open(Address { workspace: self.caller.workspace.clone(), id: id.into() })
    }
}

enum Handler {
    Workspace(fn(Value, Context) -> BoxFuture<'static, Result<Value, Refusal>>),
    Document(fn(Value) -> Result<Job, Refusal>),
}

/// An operation with its type erased: all that an interface needs.
pub struct Definition {
    /// Its name and annotations.
    pub info: Info,
    /// What it does, for an agent.
    pub description: String,
    /// Its arguments, in the plain JSON Schema that every client understands.
    pub schema: Map<String, Value>,
    /// The same, with our own keywords.
    own_schema: Value,
    handler: Handler,
}

impl Definition {
    pub(crate) fn of<O: Operation>() -> Self {
        let handler = Handler::Workspace(|arguments, context| {
            Box::pin(async { to_json(arguments::parse::<O>(arguments)?.run(context).await?) })
        });
        Self::new(O::INFO, schema::of::<O>(), handler)
    }

    pub(crate) fn on_document<O: DocumentOperation>() -> Self {
        let handler = Handler::Document(|arguments| {
            let operation = arguments::parse::<O>(arguments)?;
            Ok(Box::new(move |session| to_json(operation.apply(session)?)))
        });
        Self::new(O::INFO, schema::with_document_id(schema::of::<O>()), handler)
    }

    fn new(info: Info, own_schema: Value, handler: Handler) -> Self {
        let (description, schema) = schema::publish(&own_schema);
        Self { info, description, schema, own_schema, handler }
    }

    /// Runs the operation with arguments as a client sent them.
    pub async fn call(
        &self,
        mut arguments: Map<String, Value>,
        context: Context,
    ) -> Result<Value, Refusal> {
        let is_read = self.info.effect == Effect::Reads;
        let ignored = arguments::prepare(&mut arguments, &self.own_schema, is_read)?;
        let mut result = match self.handler {
            Handler::Workspace(run) => run(arguments.into(), context).await?,
            Handler::Document(job) => {
                let id: String = arguments::take(&mut arguments, schema::DOCUMENT_ID)?;
                let job = job(arguments.into())?;
                let need = Need::Existing(if is_read { Level::View } else { Level::Edit });
                context.open(&id)?.call(context.caller.clone(), need, self.info.name, job).await?
            }
        };
        if !ignored.is_empty() {
            result["fixes"] = to_json(ignored)?;
        }
        Ok(result)
    }
}

pub(crate) fn to_json(output: impl Serialize) -> Result<Value, Refusal> {
    serde_json::to_value(output).map_err(|error| Refusal::new(Code::Internal, error.to_string()))
}
