//! What operations work with.

use std::sync::Arc;

use dashmap::DashSet;
use remora_actors::{
    Denied, Document, Event, Happening, Job, Need, Principal, Rates, Registry, Request, Session,
};
use remora_auth::{Authority, Caller};
use remora_outbound::Client;
use remora_protocol::{Code, Refusal};
use remora_store::{Address, Blobs, Database, Level, Receipt, ReceiptKey, Record};
use serde_json::Value;
use tokio::sync::Semaphore;
use url::Url;

use crate::{Group, Indexer, Info, LocalDocuments, Sites, local, sharing};

/// What all calls share.
pub struct Services {
    /// Resident documents.
    pub registry: Registry,
    /// Users, and the limits of connected apps.
    pub authority: Arc<Authority>,
    /// The catalogue.
    pub store: Arc<Database>,
    /// What keeps search and the feed up to date.
    pub indexer: Indexer,
    /// What is published.
    pub sites: Sites,
    /// The folder that is mirrored, if one is.
    pub local: Option<Arc<LocalDocuments>>,
    /// Each workspace's buckets.
    pub rates: Rates,
    /// Files.
    pub files: Files,
    /// Where DOIs are looked up, and the client to do it with.
    pub doi_resolver: (Url, Client),
    /// The idempotency keys of calls that are running.
    pub keys_in_use: DashSet<ReceiptKey>,
}

/// Stored files, and the limits on new ones.
pub struct Files {
    /// Where they are.
    pub blobs: Blobs,
    /// The largest that one may be.
    pub max_bytes: u64,
    /// One permit for each upload that may be under way.
    pub uploads: Semaphore,
    /// Fetches those that are given by URL.
    pub client: Client,
    /// How long signed addresses last: for uploads, for downloads, and in tools' results.
    pub lifetimes: [std::time::Duration; 3],
}

/// One call.
#[derive(Clone)]
pub struct Context {
    pub(crate) caller: Arc<Caller>,
    pub(crate) services: Arc<Services>,
    /// Is to be committed together with the call's write.
    pub(crate) receipt: Option<Receipt>,
}

impl Context {
    /// A call by `caller`.
    pub fn new(caller: Arc<Caller>, services: Arc<Services>) -> Self {
        Self { caller, services, receipt: None }
    }

    /// Whether its caller could ever run this operation.
    pub fn may_run(&self, info: Info) -> bool {
        if info.group == Group::Admin {
            self.caller.is_admin()
        } else {
            self.caller.has_scope(info.scope)
        }
    }

    /// The same call, whose new documents go into this folder.
    pub(crate) fn within(self, path: Option<&str>) -> Result<Self, Refusal> {
        let Some(folder) = path.map(|path| sharing::folder("folder", path)).transpose()? else {
            return Ok(self);
        };
        let caller =
            self.caller.within(folder.clone()).ok_or_else(|| sharing::not_writable(&folder))?;
        Ok(Self { caller: caller.into(), ..self })
    }

    /// That of a document in the caller's workspace.
    pub(crate) fn address(&self, id: &str) -> Address {
        Address { workspace: self.caller.workspace.clone(), id: id.into() }
    }

    /// Where a person opens a document.
    pub(crate) fn url(&self, id: &str) -> String {
        self.document_url(id).into()
    }

    /// The same for a block or a shape.
    pub(crate) fn url_within(&self, id: &str, page_id: &str, part: Option<&str>) -> String {
        let mut url = self.document_url(id);
        url.query_pairs_mut().append_pair("page", page_id);
        url.set_fragment(part);
        url.into()
    }

    fn document_url(&self, id: &str) -> Url {
        let mut url = self.services.authority.settings.origin.clone();
        url.path_segments_mut().into_iter().for_each(|mut path| _ = path.extend(["d", id]));
        url
    }

    /// The caller, unless it is an agent.
    pub(crate) fn person(&self) -> Option<Arc<str>> {
        self.caller.agent().is_none().then(|| self.caller.user.clone())
    }

    /// Takes one call from the workspace's reads or writes.
    pub(crate) async fn spend(&self, is_write: bool) -> Result<(), Refusal> {
        let buckets = self.services.rates.of(&self.caller.workspace);
        if is_write { &buckets.writes } else { &buckets.reads }.take().await
    }

    pub(crate) fn announce(&self, id: &str, what: Happening) {
        let event = Event { id: id.into(), what, person: self.person() };
        self.services.registry.announce(&self.caller.workspace, event);
    }

    /// A document's row in the catalogue, whether or not the caller may see it.
    pub(crate) async fn record(&self, id: &str) -> Result<Record, Denied> {
        match self.services.store.record(&self.address(id)).await.map_err(Denied::from_store)? {
            Some((record, false)) => Ok(record),
            Some((_, true)) => Err(Denied::Deleted(id.into())),
            None if local::find(self, id).await.is_some() => Err(Denied::Local),
            None => Err(Denied::Unknown(id.into())),
        }
    }

    /// The same, if the caller has this level on it.
    pub(crate) async fn permitted(&self, id: &str, needed: Level) -> Result<Record, Denied> {
        let record = self.record(id).await?;
        Denied::unless(self.caller.level(&record.sharing), needed).map(|_| record)
    }

    pub(crate) fn may_read(&self, record: &Record) -> bool {
        self.caller.level(&record.sharing) >= Level::View
    }

    /// The receipt of a call that will give this answer.
    pub(crate) fn receipt_for(&self, answer: impl serde::Serialize) -> Option<Receipt> {
        self.receipt.clone().map(|receipt| receipt.answered(Ok::<_, Refusal>(answer)))
    }

    /// The rows of the documents that the caller may read, the most recently changed first.
    pub(crate) async fn records(&self) -> Result<Vec<Record>, Denied> {
        let mut records =
            self.services.store.list(&self.caller.workspace).await.map_err(Denied::from_store)?;
        records.retain(|record| self.may_read(record));
        Ok(records)
    }

    pub(crate) async fn delete(&self, id: &str, receipt: Option<Receipt>) -> Result<(), Refusal> {
        self.record(id).await?;
        self.open(id)?.delete(self.caller.clone(), receipt).await?;
        self.announce(id, Happening::Deleted);
        Ok(())
    }

    pub(crate) fn open(&self, id: &str) -> Result<Document, Refusal> {
        self.services.registry.open(self.address(id))
    }

    /// Runs the job of the operation `name` on a document.
    pub(crate) async fn run(
        &self,
        id: &str,
        need: Need,
        name: &'static str,
        job: Job,
    ) -> Result<Value, Refusal> {
        if let Need::Existing(level) = need
            && let Some(document) = local::find(self, id).await
        {
            return if level == Level::View {
                document.run(job).await
            } else {
                Err(Denied::Local.into())
            };
        }
        let (principal, receipt) = (self.caller.clone(), self.receipt.clone());
        let answer = self.open(id)?.call(Request { principal, need, name, job, receipt }).await?;
        if !matches!(need, Need::Existing(Level::View | Level::Suggest)) {
            self.announce(id, Happening::Updated);
        }
        Ok(answer)
    }

    /// Reads something from a document, for an operation that has more to do afterwards.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        id: &str,
        read: impl Fn(&mut Session<'_, '_, '_>) -> Result<T, Refusal> + Send + Sync + 'static,
    ) -> Result<T, Refusal> {
        let (sender, receiver) = std::sync::mpsc::channel();
        let job: Job =
            Box::new(move |session| read(session).map(|it| sender.send(it).is_ok().into()));
        self.run(id, Need::Existing(Level::View), "read", job).await?;
        Ok(receiver.try_recv().map_err(|_| Denied::Interrupted)?)
    }
}

/// Does long work off the threads that serve requests.
pub async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Refusal::new(Code::Internal, "The relay failed; tell its operator."))
}
