//! The contract: what an operation is, and how one is called with JSON.

mod arguments;
mod idempotency;
mod info;
mod openapi;
mod reference;
mod schema;

use std::sync::OnceLock;
use std::time::Instant;

use futures_util::future::BoxFuture;
use remora_actors::metrics::METRICS;
use remora_actors::{Denied, Job, Need, Session};
use remora_auth::Limit;
use remora_document::Fixes;
use remora_protocol::{Code, Refusal};
use remora_store::{Level, Scope};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tracing::field::Empty;
use tracing::{Instrument, info_span};

pub use info::{Effect, Group, Info, TOOL_PREFIX};
pub use openapi::{directory, openapi};
pub use reference::reference;
pub use schema::IDEMPOTENCY_KEY;
use schema::{DOCUMENT_ID, SUGGEST};

use crate::{Context, review};

/// An operation on the workspace.
pub trait Operation: DeserializeOwned + JsonSchema + Send + 'static {
    /// Its name and annotations.
    const INFO: Info;
    /// Its result, a JSON object.
    type Output: Serialize + JsonSchema;
    /// Does it.
    fn run(self, context: Context) -> impl Future<Output = Result<Self::Output, Refusal>> + Send;
}

/// An operation on one document. The contract adds the `docId` argument and checks access: view
/// for one that only reads, and edit for any other.
pub trait DocumentOperation: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// Its name and annotations.
    const INFO: Info;
    /// Its result, a JSON object.
    type Output: Serialize + JsonSchema;

    /// Does what has to wait for something, such as a download, before the document is taken up.
    fn prepare(
        &mut self,
        _: &Context,
        _document_id: &str,
    ) -> impl Future<Output = Result<(), Refusal>> + Send {
        async { Ok(()) }
    }

    /// Does it, on a draft. If this fails, nothing is written.
    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Self::Output, Refusal>;

    /// Adds to a read's answer what the document alone cannot tell.
    fn complete(
        _answer: &mut Value,
        _: &Context,
    ) -> impl Future<Output = Result<(), Refusal>> + Send {
        async { Ok(()) }
    }
}

type Pending<'a, T> = BoxFuture<'a, Result<T, Refusal>>;

enum Handler {
    Workspace(fn(Value, &'static Value, Context) -> Pending<'static, Value>),
    Document(
        for<'a> fn(Value, &'static Value, &'a Context, &'a str) -> Pending<'a, Job>,
        for<'a> fn(&'a mut Value, &'a Context) -> Pending<'a, ()>,
    ),
}

/// An operation with its type erased: all that an interface needs.
pub struct Definition {
    /// Its name and annotations.
    pub info: Info,
    /// Makes the schema of its result.
    pub result_schema: fn() -> Value,
    argument_schema: fn() -> Value,
    /// Made on first use, since a command needs only one operation's.
    signature: OnceLock<Signature>,
    handler: Handler,
}

/// What a caller is told of an operation.
pub struct Signature {
    /// What it does, for an agent.
    pub description: String,
    /// Its arguments, in the plain JSON Schema that every client understands.
    pub schema: Map<String, Value>,
    /// The same, with our own keywords.
    own_schema: Value,
}

impl Definition {
    pub(crate) fn of<O: Operation>() -> Self {
        let handler = Handler::Workspace(|arguments, schema, context| {
            Box::pin(async move {
                to_json(arguments::parse::<O>(&arguments, schema)?.run(context).await?)
            })
        });
        Self::new(O::INFO, schema::of::<O>, schema::of_result::<O::Output>, handler)
    }

    pub(crate) fn on_document<O: DocumentOperation>() -> Self {
        let handler = Handler::Document(
            |arguments, schema, context, id| {
                Box::pin(async move {
                    let mut operation = arguments::parse::<O>(&arguments, schema)?;
                    operation.prepare(context, id).await?;
                    Ok(Box::new(move |session: &mut Session<'_, '_, '_>| {
                        to_json(operation.apply(session)?)
                    }) as Job)
                })
            },
            |answer, context| Box::pin(O::complete(answer, context)),
        );
        Self::new(
            O::INFO,
            || schema::with_document_id(schema::of::<O>()),
            schema::of_result::<O::Output>,
            handler,
        )
    }

    fn new(
        info: Info,
        argument_schema: fn() -> Value,
        result_schema: fn() -> Value,
        handler: Handler,
    ) -> Self {
        Self { info, result_schema, argument_schema, signature: OnceLock::new(), handler }
    }

    /// Its description and its arguments.
    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| {
            let mut own_schema = (self.argument_schema)();
            if self.info.is_suggestible {
                schema::add_suggest(&mut own_schema);
            }
            if !self.info.is_read() {
                schema::add_idempotency_key(&mut own_schema);
            }
            let (description, schema) = schema::publish(&own_schema);
            Signature { description, schema, own_schema }
        })
    }

    /// Runs the operation with arguments as a client sent them.
    pub async fn call(
        &'static self,
        arguments: Map<String, Value>,
        context: Context,
    ) -> Result<Value, Refusal> {
        let (since, span) =
            (Instant::now(), info_span!("tool", tool = self.info.name, outcome = Empty));
        let result = self.admit_and_run(arguments, context).instrument(span.clone()).await;
        let outcome =
            result.as_ref().map_or_else(|refusal| refusal.code.to_string(), |_| "ok".into());
        span.record("outcome", &outcome);
        let tool = ("tool", self.info.name.to_owned());
        METRICS.tool_calls.get_or_create(&vec![tool.clone(), ("outcome", outcome)]).inc();
        METRICS.tool_seconds.get_or_create(&vec![tool]).observe(since.elapsed().as_secs_f64());
        result
    }

    async fn admit_and_run(
        &'static self,
        mut arguments: Map<String, Value>,
        context: Context,
    ) -> Result<Value, Refusal> {
        context.spend(!self.info.is_read()).await?;
        if self.info.scope == Scope::Admin && !context.may_run(self.info) {
            let who = if self.info.group == Group::Admin { "an owner" } else { "a person" };
            let message =
                format!("This is for {who} who is signed in, or their token with the scope admin.");
            return Err(Refusal::new(Code::AdminForbidden, message));
        }
        let authority = &context.services.authority;
        if !self.info.is_read() && !authority.allows_app(Limit::Changes, &context.caller).await {
            let most = authority.settings.oauth.changes_per_minute;
            let message = format!(
                "This app may make {most} changes a minute; wait a little, and put several into one batch."
            );
            return Err(Refusal::new(Code::ChangeLimit, message));
        }
        let ignored = self.coerce(&mut arguments)?;
        let mut result =
            match arguments.shift_remove(IDEMPOTENCY_KEY).filter(|_| self.info.takes_key()) {
                Some(key) => idempotency::once(self, &key, arguments, context).await?,
                None => self.run(arguments, context).await?,
            };
        if !ignored.is_empty() {
            let own = result["fixes"].as_array().into_iter().flatten().cloned();
            result["fixes"] = ignored.iter().map(|fix| json!(fix)).chain(own).collect();
        }
        Ok(result)
    }

    async fn run(
        &'static self,
        mut arguments: Map<String, Value>,
        context: Context,
    ) -> Result<Value, Refusal> {
        let (job, complete) = match self.handler {
            Handler::Workspace(run) => {
                return run(arguments.into(), &self.signature().own_schema, context).await;
            }
            Handler::Document(job, complete) => (job, complete),
        };
        let id: String = arguments::take(&mut arguments, DOCUMENT_ID)?;
        let suggests = self.info.is_suggestible
            && arguments.contains_key(SUGGEST)
            && arguments::take(&mut arguments, SUGGEST)?;
        let need = Need::Existing(match self.info.effect {
            Effect::Reads => Level::View,
            _ if suggests => Level::Suggest,
            _ => Level::Edit,
        });
        // Nothing is fetched for a caller who will be turned away.
        if self.info.is_open_world {
            context.record(&id).await?;
            context.open(&id)?.admit(context.caller.clone(), need).await?;
        }
        let job = job(arguments.into(), &self.signature().own_schema, &context, &id).await?;
        if suggests {
            return review::suggest(&context, &id, self.info.name, job).await;
        }
        let mut answer = context.run(&id, need, self.info.name, job).await?;
        complete(&mut answer, &context).await.map(|()| answer)
    }

    /// The job of this operation as one step among several, if it is a write on one document.
    pub(crate) fn step<'a>(
        &'static self,
        mut arguments: Map<String, Value>,
        context: &'a Context,
        document_id: &'a str,
    ) -> Result<Pending<'a, Job>, Refusal> {
        let (Handler::Document(job, _), false) = (&self.handler, self.info.is_read()) else {
            return Err(Refusal::invalid(
                "only tools that change a document's content can be steps.",
            ));
        };
        if !context.may_run(self.info) {
            return Err(Denied::MayOnlySuggest.into());
        }
        self.coerce(&mut arguments)?;
        if arguments.shift_remove(DOCUMENT_ID).is_some_and(|id| id != document_id)
            || [IDEMPOTENCY_KEY, SUGGEST].iter().any(|it| arguments.contains_key(*it))
        {
            return Err(Refusal::invalid(
                "docId, suggest and idempotencyKey belong to the whole batch, not to a step.",
            ));
        }
        Ok(job(arguments.into(), &self.signature().own_schema, context, document_id))
    }

    fn coerce(&self, arguments: &mut Map<String, Value>) -> Result<Fixes, Refusal> {
        arguments::prepare(arguments, &self.signature().own_schema, self.info.is_read())
    }
}

pub(crate) fn to_json(output: impl Serialize) -> Result<Value, Refusal> {
    serde_json::to_value(output).map_err(|error| Refusal::new(Code::Internal, error.to_string()))
}

/// A result that is JSON already, and has the form of a `T`.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(with = "T", bound = "T: JsonSchema", description = "")]
pub struct Json<T>(Value, #[serde(skip)] std::marker::PhantomData<T>);

impl<T> Json<T> {
    pub(crate) fn new(value: Value) -> Self {
        Self(value, std::marker::PhantomData)
    }
}
