//! Looks a DOI up, as CSL-JSON.

use remora_document::references::Item;
use remora_outbound::FetchError;
use remora_protocol::{Code, Refusal};

use crate::Services;

const LONGEST_ANSWER: u64 = 8 << 20;

/// What a registry says of the work that is of no use in citing it, and often most of its answer.
const NOT_FOR_CITING: [&str; 8] = [
    "reference",
    "relation",
    "link",
    "license",
    "funder",
    "assertion",
    "content-domain",
    "resource",
];

pub async fn resolve(services: &Services, given: &str) -> Result<Item, Refusal> {
    let doi = bare(given)
        .ok_or_else(|| Refusal::invalid(format!("doi: {given:?} is not like 10.1234/abc.")))?;
    let (resolver, client) = &services.doi_resolver;
    let mut url = resolver.clone();
    url.path_segments_mut()
        .iter_mut()
        .for_each(|path| _ = path.pop_if_empty().extend(doi.split('/')));
    let accept = [("accept", "application/vnd.citationstyles.csl+json")];
    let failed = |cause: &dyn std::fmt::Display| {
        let message = format!(
            "The DOI {doi} could not be looked up: {cause}; try again, or pass its details as items."
        );
        Refusal::new(Code::FetchFailed, message)
    };
    let body = match async { client.get(url, &accept, LONGEST_ANSWER).await?.bytes().await }.await {
        Err(FetchError::Status(404)) => {
            return Err(Refusal::new(
                Code::ReferenceNotFound,
                format!("The DOI {doi} was not found; check its spelling."),
            ));
        }
        body => body.map_err(|error| failed(&error))?,
    };
    let mut item: Item =
        serde_json::from_slice(&body).map_err(|_| failed(&"the answer is not CSL-JSON"))?;
    item.retain(|key, _| !NOT_FOR_CITING.contains(&key.as_str()));
    let doi = item.entry("DOI").or_insert_with(|| doi.into()).clone();
    if !item.get("id").is_some_and(|id| id.is_string()) {
        item.insert("id".into(), doi);
    }
    Ok(item)
}

/// The DOI without its prefix, if it is one.
fn bare(given: &str) -> Option<String> {
    const PREFIXES: [&str; 6] = ["https://", "http://", "dx.", "doi.org/", "doi:", "info:doi/"];

    let without = |text: &'_ str, prefix: &str| {
        text.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix))
    };
    let doi = PREFIXES.iter().fold(given.trim(), |rest, it| {
        if without(rest, it) { rest[it.len()..].trim() } else { rest }
    });
    let (registrant, suffix) = doi.strip_prefix("10.")?.split_once('/')?;
    let is_doi = (4..=9).contains(&registrant.len())
        && registrant.bytes().all(|it| it.is_ascii_digit())
        && !suffix.is_empty();
    // One that was copied as an address may be percent-encoded.
    let decoded = if given.contains("://") {
        percent_encoding::percent_decode_str(doi).decode_utf8().ok()?
    } else {
        doi.into()
    };
    is_doi.then(|| decoded.into_owned())
}
