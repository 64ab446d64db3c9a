//! The browser editor's files, as its build has made them.

use include_dir::{Dir, include_dir};

static FILES: Dir<'_> = include_dir!("$OUT_DIR/dist");

/// The page that every address of the editor gets.
pub const SHELL: &str = "index.html";

/// The service worker. Apart from these two, a file's name changes whenever it does.
pub const WORKER: &str = "worker.js";

/// A file, compressed with gzip.
pub fn file(name: &str) -> Option<&'static [u8]> {
    FILES.get_file(name).map(|file| file.contents())
}
