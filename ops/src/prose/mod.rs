//! Reading and writing prose.

mod pages;
mod read;
mod set;

pub use pages::{AddProsePage, fill_new_page};
pub use read::GetProse;
pub use set::SetProse;
