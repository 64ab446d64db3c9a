//! Local documents: a folder of DocuShark's JSON files, which agents can read and nothing more.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use remora_actors::{Job, Principal, Session, summarise};
use remora_document::Draft;
use remora_document::portable::{self, Precedence};
use remora_protocol::{Code, Refusal};
use remora_store::{Address, Millis, Record, Role, Sharing};
use serde_json::{Value, json};

use crate::Context;
use crate::context::aside;
use crate::documents::Source;

/// The folder, and what was last seen in it.
pub struct LocalDocuments {
    directory: PathBuf,
    seen: Mutex<BTreeMap<PathBuf, (Stamp, Option<Record>)>>,
}

type Stamp = (Option<SystemTime>, u64);

pub struct LocalDocument(PathBuf);

impl LocalDocuments {
    /// Those in this directory.
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, seen: Mutex::default() }
    }

    /// Reads the files that have changed.
    fn scan(&self) -> Vec<(LocalDocument, Record)> {
        let (mut seen, paths) = (
            self.seen.lock(),
            self.directory.read_dir().into_iter().flatten().flatten().map(|it| it.path()),
        );
        let files = paths
            .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")))
            .filter_map(|path| {
                let stamp = path.metadata().map(|it| (it.modified().ok(), it.len())).ok()?;
                let record = seen
                    .remove(&path)
                    .filter(|(known, _)| *known == stamp)
                    .map_or_else(|| describe(&path), |(_, record)| record);
                Some((path, (stamp, record)))
            });
        *seen = files.collect();
        seen.iter()
            .filter_map(|(path, (_, record))| Some((LocalDocument(path.clone()), record.clone()?)))
            .collect()
    }
}

fn load(path: &Path) -> Result<(String, Millis, Draft), Box<dyn std::error::Error>> {
    let json: Value =
        serde_json::from_str(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
    let (id, at, mut draft) = (
        json["id"].as_str().ok_or("it has no id")?,
        json["modifiedAt"].as_i64().unwrap_or(0),
        Draft::default(),
    );
    draft.edit(|edit| portable::write(edit, &json, Precedence::Json, at)).0?;
    Ok((id.into(), at, draft))
}

fn describe(path: &Path) -> Option<Record> {
    let loaded = load(path).inspect_err(
        |error| tracing::warn!(file = %path.display(), %error, "a local document is left out"),
    );
    let (id, at, mut draft) = loaded.ok()?;
    let record =
        Record::new(Address { workspace: "".into(), id: id.into() }, Sharing::default(), at);
    Some(Record { summary: draft.edit(|edit| summarise(edit.txn)).0, ..record })
}

/// They are the operator's files, so only the agents of the home workspace's owners see them.
pub fn folder(Context { caller, services, .. }: &Context) -> Option<Arc<LocalDocuments>> {
    let is_home = *caller.workspace == *services.authority.settings.tenancy.home();
    services
        .local
        .clone()
        .filter(|_| is_home && caller.role == Role::Owner && caller.agent().is_some())
}

/// Those that are `wanted`. One that has been moved to the relay is no longer local.
pub async fn list(
    context: &Context,
    wanted: impl Fn(&Record) -> bool,
) -> Vec<(LocalDocument, Record)> {
    let (Some(folder), mut local) = (folder(context), Vec::new()) else { return Vec::new() };
    for (document, record) in aside(move || folder.scan()).await.unwrap_or_default() {
        if wanted(&record)
            && matches!(
                context.services.store.record(&context.address(&record.address.id)).await,
                Ok(None)
            )
        {
            local.push((document, record));
        }
    }
    local
}

pub async fn find(context: &Context, id: &str) -> Option<LocalDocument> {
    list(context, |record| *record.address.id == *id).await.pop().map(|(document, _)| document)
}

impl LocalDocument {
    pub async fn run(self, job: Job) -> Result<Value, Refusal> {
        aside(move || {
            let changing =
                |_| Refusal::new(Code::Restarting, "The local document is being saved; try again.");
            let (id, modified_at, mut draft) = load(&self.0).map_err(changing)?;
            let mut answer = draft.edit(|edit| Session::apart(edit, &id, modified_at, &job)).0?;
            answer.get_mut("source").into_iter().for_each(|source| *source = json!(Source::Local));
            Ok(answer)
        })
        .await?
    }
}
