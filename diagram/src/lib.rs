//! Shapes as geometry: layout, routing, icons and pictures. No Yjs and no I/O.
//!
//! Everything here is deterministic: the same input gives the same coordinates.

pub mod colour;
mod geometry;
pub mod icons;
pub mod layout;
pub mod picture;
mod problems;
pub mod route;
mod shape;
pub mod text;

pub use geometry::{Path, Point, Rect, Side, Size, rounded};
pub use problems::problems;
pub use shape::{Arrow, End, Form, IconMode, Line, Part, Routing, Shape, Shapes};
