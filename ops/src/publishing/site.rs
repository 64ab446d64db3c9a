//! A workspace's public site, as anyone sees it. Nothing here reads a document, only published copies.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashmap::DashMap;
use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use remora_actors::Denied;
use remora_document::blobs;
use remora_document::export::{Edition, Rendered};
use remora_document::prose::Kind;
use remora_document::search::Query;
use remora_protocol::Refusal;
use remora_store::{DocumentKey, Form, Millis, Publication, Selection};
use serde::Serialize;
use url::Url;

use crate::Services;
use crate::context::aside;
use crate::finding::{Destination, Seeker};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'/');
const MOST_FOUND: usize = 20;

/// Every workspace's site, for as long as its stamp holds.
pub struct Sites {
    /// The largest that a published copy may be.
    pub max_bytes: u64,
    known: DashMap<String, Arc<Site>>,
}

/// The listed pages of one workspace.
pub struct Site {
    /// Whose it is.
    pub workspace: String,
    /// Rises whenever a page comes, goes or changes.
    pub stamp: Millis,
    /// By path.
    pub pages: BTreeMap<String, Publication>,
    by_id: HashMap<Arc<str>, String>,
    by_key: HashMap<DocumentKey, String>,
}

/// A published copy in one of its forms.
#[expect(missing_docs, reason = "the names say it")]
pub enum Content {
    Page(Rendered),
    Markdown(String),
}

/// A page that a search has found.
#[derive(Serialize)]
pub struct Found {
    /// Its title.
    pub title: String,
    /// Its path on the site.
    pub path: String,
    /// Its address.
    pub url: String,
    /// The text around each match.
    pub snippets: Vec<String>,
}

/// The path at which a published copy is served.
pub fn address(Publication { workspace, path, secret, .. }: &Publication) -> String {
    path.as_ref().map_or_else(|| format!("/s/{secret}"), |path| on_site(workspace, path))
}

fn on_site(workspace: &str, path: &str) -> String {
    format!("/p/{}/{}", utf8_percent_encode(workspace, ESCAPED), utf8_percent_encode(path, ESCAPED))
}

impl Sites {
    /// None is known yet.
    pub fn new(max_bytes: u64) -> Self {
        Self { max_bytes, known: DashMap::new() }
    }
}

impl Site {
    /// A workspace's site as it is now, if it has ever published anything.
    pub async fn of(services: &Services, workspace: &str) -> Result<Option<Arc<Self>>, Refusal> {
        let stamp = services
            .store
            .site_stamp(workspace)
            .await?
            .filter(|_| services.authority.settings.tenancy.serves(workspace));
        let Some(stamp) = stamp else { return Ok(None) };
        if let Some(site) = services.sites.known.get(workspace).filter(|site| site.stamp == stamp) {
            return Ok(Some(site.clone()));
        }
        let (pages, by_id, by_key) = Default::default();
        let mut site = Self { workspace: workspace.into(), stamp, pages, by_id, by_key };
        for (record, publication) in services.store.publications(workspace).await? {
            let Some(path) = publication.path.clone() else { continue };
            site.by_id.insert(record.address.id, path.clone());
            site.by_key.insert(record.key, path.clone());
            site.pages.insert(path, publication);
        }
        let site = Arc::new(site);
        services.sites.known.insert(workspace.into(), site.clone());
        Ok(Some(site))
    }

    /// The address of a page or a folder of it.
    pub fn address(&self, path: &str) -> String {
        on_site(&self.workspace, path)
    }

    /// A published copy's content, unless it has just been taken down.
    pub async fn content(
        self: Arc<Self>,
        services: &Services,
        publication: &Publication,
        form: Form,
    ) -> Result<Option<Content>, Refusal> {
        let Some(json) = services.store.published_copy(&publication.secret, form).await? else {
            return Ok(None);
        };
        let (origin, secret) =
            (services.authority.settings.origin.clone(), publication.secret.clone());
        aside(move || {
            let edition = Edition::from_json(&json).map_err(Denied::from_store)?;
            let address =
                |address: &str, kind| self.public_address(address, kind, &origin, &secret);
            let absolute = |address: String| {
                origin
                    .join(&address)
                    .ok()
                    .filter(|_| address.starts_with('/'))
                    .map_or(address, Into::into)
            };
            Ok(Some(match form {
                Form::Page => Content::Page(edition.html(address)),
                Form::Markdown => {
                    Content::Markdown(edition.markdown(|it, kind| address(it, kind).map(absolute)))
                }
            }))
        })
        .await?
    }

    /// A link to a document that is not listed is no link, so not even its id is shown.
    fn public_address(
        &self,
        address: &str,
        kind: Kind,
        origin: &Url,
        secret: &str,
    ) -> Option<String> {
        if let Some(hash) = address.strip_prefix(blobs::SCHEME) {
            return Some(format!("/s/{secret}/{hash}"));
        }
        let Some(Destination { document, part, .. }) = Destination::of(address, "", origin) else {
            let leads_nowhere =
                kind != Kind::Image && Url::parse(address).is_err() && !address.starts_with("//");
            return leads_nowhere.then(String::new);
        };
        let part =
            part.map(|it| format!("#{}", utf8_percent_encode(&it, ESCAPED))).unwrap_or_default();
        Some(match self.by_id.get(&*document) {
            Some(path) => self.address(path) + &part,
            None if document.is_empty() => part,
            None => String::new(),
        })
    }

    /// Searches the listed pages.
    pub async fn search(&self, services: &Services, words: &str) -> Result<Vec<Found>, Refusal> {
        let selection =
            Selection { workspace: self.workspace.as_str().into(), ..Selection::default() };
        let seeker = Seeker { query: Query::parse(words)?.into(), selection, is_public: true };
        let (found, _) = seeker
            .seek(&services.store, 0, MOST_FOUND, |it| self.by_key.contains_key(&it.key))
            .await?;
        let found = found.into_iter().map(|(record, matches)| {
            let path = &self.by_key[&record.key];
            let (title, url) = (
                self.pages[path].title.clone(),
                services.authority.settings.url(&self.address(path)),
            );
            Found {
                title,
                path: path.clone(),
                url,
                snippets: matches.into_iter().map(|it| it.snippet).collect(),
            }
        });
        Ok(found.collect())
    }
}
