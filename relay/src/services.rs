//! Puts together what operations work with, and starts its upkeep.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use remora_actors::{Rate, Rates, Registry, Throttle};
use remora_auth::Authority;
use remora_ops::{Files, LocalDocuments, Services, Sites};
use remora_outbound::{Client, Rules};
use remora_store::{Blobs, Millis, now};
use tokio::sync::Semaphore;

use crate::settings::Settings;

const PUBLIC_RESOLVER: &str = "https://doi.org";
const DOI_TIMEOUT: Duration = Duration::from_secs(15);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(5 * 60);

pub async fn start(settings: &Settings, access: remora_auth::Settings) -> Result<Arc<Services>> {
    let store = Arc::new(settings.storage.database().await?);
    let (limits, residency) = (&settings.tenancy.limits, settings.residency());
    let own_resolver = settings.references.doi_url.as_ref();
    let doi_rules = Rules {
        hosts: own_resolver.and_then(|url| url.host_str()).map(str::to_owned).into_iter().collect(),
        allows_any_host: true,
        follows_redirects: true,
        timeout: DOI_TIMEOUT,
    };
    let hosts = limits.blob_ingest_allowed_hosts.clone();
    let (storage, hour) = (&settings.storage, 60 * 60);
    let registry = Registry::start(store.clone(), storage.redis_url.as_deref(), residency);
    let registry = registry
        .map_err(|error| anyhow!("The relay cannot start; check storage.redis_url: {error}."))?;
    let lifetimes = [
        storage.s3.put_ttl_secs.min(hour),
        storage.s3.get_ttl_secs,
        settings.mcp.blob_url_ttl_secs,
    ];
    let authority =
        Authority::new(access, store.clone(), Throttle::among(&registry)).watch().await?;
    if let Some(feed) = settings.revocation_feed() {
        tokio::spawn(feed.follow(authority.clone()));
    }
    let services = Arc::new(Services {
        authority,
        rates: Rates::new(
            Rate { per_second: limits.reads_per_sec, burst: limits.reads_burst },
            Rate { per_second: limits.writes_per_sec.max(1), burst: limits.writes_burst },
            &registry,
        ),
        registry,
        files: Files {
            blobs: Blobs::new(store.clone(), storage.objects().await?),
            lifetimes: lifetimes.map(|it| Duration::from_secs(it.into())),
            max_bytes: limits.max_blob_bytes,
            uploads: Semaphore::new(limits.max_concurrent_blob_uploads.max(1).into()),
            client: Client::new(Rules {
                hosts,
                allows_any_host: false,
                follows_redirects: true,
                timeout: DOWNLOAD_TIMEOUT,
            }),
        },
        doi_resolver: (
            own_resolver.cloned().unwrap_or(PUBLIC_RESOLVER.parse()?),
            Client::new(doi_rules),
        ),
        keys_in_use: Default::default(),
        indexer: Default::default(),
        sites: Sites::new(limits.publish_max_bytes),
        local: settings.mcp.local_documents.clone().map(|it| LocalDocuments::new(it).into()),
        store,
    });
    let grace = Duration::from_secs(limits.blob_gc_grace_secs.max(1).into());
    tokio::spawn(collect_files(services.clone(), grace, residency.history));
    let own = services.clone();
    tokio::spawn(async move { own.indexer.follow(&own.store, &own.registry).await });
    Ok(services)
}

async fn collect_files(services: Arc<Services>, grace: Duration, history: Duration) {
    let ago = |time: Duration| now() - time.as_millis() as Millis;
    loop {
        tokio::time::sleep(grace).await;
        if let Err(error) = services.files.blobs.collect(ago(grace), ago(history)).await {
            tracing::warn!(%error, "unused files will be collected later");
        }
    }
}
