//! The versions of a document's pages that each caller has seen, which its writes are merged from.

mod stored;

use foldhash::HashMap;
use remora_document::prose::{Basis, Page};
use remora_store::{BaseSource, Bases, Millis};

pub use stored::{SavedBlocks, Unsaved};

/// How many of other people's changes, each shown by a read, a write is kept from undoing.
const MOST_NEWS: usize = 4;

/// Seeing the same version again is recorded only this often, to keep it from expiring.
const REFRESH: Millis = 60 * 1000;

/// One version of a page, as one caller met it.
#[derive(Clone)]
pub struct Seen {
    pub page: Page,
    pub source: BaseSource,
    pub is_partial: bool,
    pub at: Millis,
}

/// One caller's versions of one page, oldest first.
#[derive(Clone, Default)]
pub struct History(Vec<Seen>);

/// One caller's histories, by page id.
pub type Histories = HashMap<String, History>;

impl History {
    pub fn basis(&self, now: Millis) -> Option<Basis> {
        let known = Vec::from_iter(self.unexpired(now).filter(|seen| !is_offered(seen)));
        // Between two versions, the caller's own writes are `Sent`. A read shows the rest.
        let news = known
            .array_windows()
            .rev()
            .filter(|[before, after]| after.source == BaseSource::Read && before.page != after.page)
            .map(|[before, after]| (before.page.clone(), after.page.clone()));
        let Seen { page, is_partial, .. } = known.last()?;
        Some(Basis {
            base: page.clone(),
            is_partial: *is_partial,
            news: news.take(MOST_NEWS).collect(),
        })
    }

    pub fn version(&self, revision: &str, now: Millis) -> Option<(Page, BaseSource)> {
        let versions = self.unexpired(now).filter(|seen| seen.page.revision().is(revision));
        versions.min_by_key(|seen| is_offered(seen)).map(|seen| (seen.page.clone(), seen.source))
    }

    /// Returns whether `seen` was worth keeping.
    pub fn add(&mut self, seen: Seen) -> bool {
        let is_alike = |other: &Seen| is_offered(other) == is_offered(&seen);
        let last = self.0.iter().rfind(|other| is_alike(other));
        if last.is_some_and(|last| {
            (&last.page, last.is_partial) == (&seen.page, seen.is_partial)
                && seen.at - last.at < REFRESH
        }) {
            return false;
        }
        if self.0.iter().filter(|other| is_alike(other)).count() >= Bases::PER_PAGE
            && let Some(oldest) = self.0.iter().position(is_alike)
        {
            self.0.remove(oldest);
        }
        self.0.push(seen);
        true
    }

    fn unexpired(&self, now: Millis) -> impl Iterator<Item = &Seen> {
        self.0.iter().filter(move |seen| now - seen.at < Bases::LIFETIME)
    }
}

fn is_offered(seen: &Seen) -> bool {
    seen.source == BaseSource::Offered
}

/// Every caller's histories in one document.
#[derive(Default)]
pub struct Memory {
    callers: HashMap<String, Histories>,
    /// The number of the last stored base that has been read, for callers whose bases have been.
    recalled: HashMap<String, i64>,
    unsaved: Vec<Unsaved>,
}

impl Memory {
    pub fn of(&self, caller: &str) -> Histories {
        self.callers.get(caller).cloned().unwrap_or_default()
    }

    pub fn recalled(&self, caller: &str) -> Option<i64> {
        self.recalled.get(caller).copied()
    }

    /// Adds a caller's stored bases, up to the number `last`. The first time, they go before those
    /// that it has gathered since the document loaded.
    pub fn recall(&mut self, caller: &str, last: i64, stored: Vec<(String, Seen)>) {
        let is_first = self.recalled.insert(caller.to_owned(), last).is_none();
        let histories = self.callers.entry(caller.to_owned()).or_default();
        let recent = if is_first { std::mem::take(histories) } else { Histories::default() };
        let is_older = |(page, seen): &(String, Seen)| {
            recent.get(page).and_then(|history| history.0.first()).is_none_or(|it| seen.at < it.at)
        };
        let older = Vec::from_iter(stored.into_iter().filter(is_older));
        let recent = recent.into_iter().flat_map(|(page, history)| {
            history.0.into_iter().map(move |seen| (page.clone(), seen))
        });
        for (page, seen) in older.into_iter().chain(recent) {
            histories.entry(page).or_default().add(seen);
        }
    }

    pub fn add(&mut self, caller: &str, page: String, seen: Seen) {
        let histories = self.callers.entry(caller.to_owned()).or_default();
        if !histories.entry(page.clone()).or_default().add(seen.clone()) {
            return;
        }
        // Of several writes in a row, only the last is a base.
        let is_alike = |other: &Unsaved| {
            other.caller == caller
                && other.page == page
                && is_offered(&other.seen) == is_offered(&seen)
        };
        if let Some(last) = self.unsaved.iter().rposition(is_alike)
            && seen.source != BaseSource::Read
            && self.unsaved[last].seen.source == seen.source
        {
            self.unsaved.remove(last);
        }
        self.unsaved.push(Unsaved { caller: caller.to_owned(), page, seen });
    }

    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub fn take_unsaved(&mut self) -> Vec<Unsaved> {
        std::mem::take(&mut self.unsaved)
    }

    pub fn forget_expired(&mut self, now: Millis) {
        for histories in self.callers.values_mut() {
            histories.retain(|_, history| history.unexpired(now).next().is_some());
        }
        self.callers.retain(|_, histories| !histories.is_empty());
        self.recalled.retain(|caller, last| *last == 0 || self.callers.contains_key(caller));
    }
}
