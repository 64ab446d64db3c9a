//! Relative addresses in files, and those of documents and stored files in the workspace.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use remora_document::blobs;
use remora_document::links::readdressed;
use remora_document::prose::Block;
use unicode_normalization::UnicodeNormalization;

use super::disk::Disk;
use super::pairing::Pair;

const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'%').add(b'#').add(b'?').add(b'(').add(b')').add(b':');
/// What a link may leave out.
const ENDINGS: [&str; 4] = ["", ".md", "/readme.md", "/index.md"];

/// A path as systems that ignore case and the form of accents see it.
pub fn folded(path: &str) -> String {
    path.to_lowercase().nfc().collect()
}

/// Which file is which document.
pub struct Book {
    /// By folded path. A file that is about to move is known under both.
    ids: HashMap<String, String>,
    pub paths: HashMap<String, String>,
}

impl Book {
    pub fn of(pairs: &[Pair]) -> Self {
        let ids = pairs.iter().flat_map(|it| {
            it.former_path
                .iter()
                .chain([&it.tracked.path, &it.target])
                .map(|path| (folded(path), it.tracked.id.clone()))
        });
        Self {
            ids: ids.collect(),
            paths: pairs.iter().map(|it| (it.tracked.id.clone(), it.target.clone())).collect(),
        }
    }
}

/// The addresses in one file.
pub struct Addresses<'a> {
    book: &'a Book,
    disk: &'a Disk,
    path: &'a str,
    /// Hashes by path: of those that were there last time, and of those that have been met now.
    earlier: &'a BTreeMap<String, String>,
    pub images: RefCell<BTreeMap<String, String>>,
    /// The paths of the documents that have been met, by id.
    pub links: RefCell<BTreeMap<String, String>>,
}

/// An address's path, and its query and fragment.
fn split(address: &str) -> (&str, &str) {
    address.split_at(address.find(['?', '#']).unwrap_or(address.len()))
}

/// Only these are sent, so that no link can make us upload a secret.
fn is_shown(path: &str) -> bool {
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    (kind.type_() == "image" || kind.subtype() == "pdf")
        && !path.split('/').any(|name| name.starts_with('.'))
}

impl<'a> Addresses<'a> {
    pub fn new(
        book: &'a Book,
        disk: &'a Disk,
        path: &'a str,
        earlier: &'a BTreeMap<String, String>,
    ) -> Self {
        Self { book, disk, path, earlier, images: RefCell::default(), links: RefCell::default() }
    }

    /// The path that an address names, if that is in the folder.
    fn resolve(&self, address: &str) -> Option<String> {
        let is_elsewhere = address.is_empty()
            || address.starts_with("//")
            || address.split('/').next()?.contains(':');
        let mut names = Vec::from_iter(self.path.split('/').filter(|_| !address.starts_with('/')));
        names.pop();
        let decoded = percent_decode_str(address).decode_utf8_lossy();
        for name in decoded.split(['/', '\\']).filter(|it| !matches!(*it, "" | ".")) {
            if name == ".." { _ = names.pop()? } else { names.push(name) }
        }
        (!is_elsewhere).then(|| names.join("/"))
    }

    fn relative(&self, to: &str) -> String {
        let [mut from, to] = [self.path, to].map(|it| Vec::from_iter(it.split('/')));
        from.pop();
        let common = from.iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
        let path = "../".repeat(from.len() - common) + &to[common..].join("/");
        // Letters with accents stay readable.
        path.chars()
            .map(|c| {
                if c.is_ascii() {
                    utf8_percent_encode(c.encode_utf8(&mut [0; 4]), ESCAPED).to_string()
                } else {
                    c.into()
                }
            })
            .collect()
    }

    fn to_workspace(&self, address: &str) -> Option<String> {
        let (path, rest) = split(address);
        let path = self.resolve(path)?;
        if is_shown(&path) {
            let hash = self
                .disk
                .digest(&path)
                .ok()
                .flatten()
                .or_else(|| self.earlier.get(&path).cloned())?;
            self.images.borrow_mut().insert(path, hash.clone());
            return Some(format!("{}{hash}", blobs::SCHEME));
        }
        let stem = folded(path.strip_suffix(".html").unwrap_or(&path));
        let id = ENDINGS
            .iter()
            .find_map(|end| self.book.ids.get(format!("{stem}{end}").trim_start_matches('/')))?;
        Some(format!("/d/{}{rest}", utf8_percent_encode(id, ESCAPED)))
    }

    /// The path of a stored file, if it has one yet.
    pub fn path_of(&self, hash: &str) -> Option<String> {
        let is_still_it = |path: &&String| {
            self.disk.digest(path).is_ok_and(|now| now.is_none_or(|it| it == hash))
        };
        let met =
            self.images.borrow().iter().find(|(_, it)| *it == hash).map(|(path, _)| path.clone());
        let path = met.or_else(|| {
            self.earlier
                .iter()
                .filter(|(_, it)| *it == hash)
                .map(|it| it.0)
                .find(is_still_it)
                .cloned()
        })?;
        self.images.borrow_mut().insert(path.clone(), hash.into());
        Some(path)
    }

    fn to_file(&self, address: &str) -> Option<String> {
        if let Some(hash) = address.strip_prefix(blobs::SCHEME) {
            return Some(self.relative(&self.path_of(hash)?));
        }
        let (id, rest) = split(address.strip_prefix("/d/")?);
        let (id, path) =
            self.book.paths.get_key_value(&*percent_decode_str(id).decode_utf8_lossy())?;
        self.links.borrow_mut().insert(id.clone(), path.clone());
        Some(self.relative(path) + rest)
    }

    /// With the workspace's addresses.
    pub fn inward(&self, blocks: &[Block]) -> Vec<Block> {
        readdressed(blocks, |address, _| self.to_workspace(address))
    }

    /// With each address that leads into the folder as we would write it. One that leads to where a file
    /// no longer is stays as it is, and so differs from the document's.
    pub fn normal(&self, blocks: &[Block]) -> Vec<Block> {
        readdressed(blocks, |address, _| {
            let Some(inward) = self.to_workspace(address) else { return self.to_file(address) };
            let outward = self.to_file(&inward)?;
            let [was, is] =
                [address, &outward].map(|it| self.resolve(split(it).0).map(|it| folded(&it)));
            Some(outward)
                .filter(|_| was == is || was.is_none_or(|it| !self.book.ids.contains_key(&it)))
        })
    }
}
