//! Folders on disk, brought into the relay. They are only ever read.

pub mod docushark;
