//! The guard in front of yrs.
//!
//! yrs reserves memory for declared counts and recurses into nested values, and neither a failed
//! allocation nor a stack overflow can be caught. So bytes from outside are walked here first,
//! without allocating for them, and yrs sees only an [`Update`] that passed.

use std::collections::BTreeSet;

use bytes::Bytes;
use yrs::StateVector;
use yrs::encoding::read::{self, Cursor, Read};
use yrs::updates::decoder::Decode;

use crate::{Code, Coded};

/// How deeply plain values (arrays and objects) may nest.
pub const MAX_VALUE_DEPTH: usize = 100;

/// JavaScript's largest safe integer bounds client ids.
const MAX_CLIENT: u64 = (1 << 53) - 1;

/// yrs subtracts clocks as `i32`.
const MAX_CLOCK: u64 = i32::MAX as u64;

/// Why a message cannot be understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("The message is malformed: {0}.")]
pub struct Malformed(pub &'static str);

impl Coded for Malformed {
    fn code(&self) -> Code {
        Code::Malformed
    }
}

impl From<read::Error> for Malformed {
    fn from(error: read::Error) -> Self {
        Self(match error {
            read::Error::EndOfBuffer(_) => "it ends too early",
            _ => "it holds an invalid number or invalid UTF-8",
        })
    }
}

/// A Yjs v1 update that yrs can safely decode.
#[derive(Clone, Debug)]
pub struct Update {
    bytes: Bytes,
    shared_types: usize,
    roots: BTreeSet<String>,
}

impl Update {
    /// Walks `bytes`, and wraps them if they are a sound update.
    pub fn check(bytes: Bytes) -> Result<Self, Malformed> {
        let mut walk = Walk::new(&bytes);
        walk.blocks()?;
        walk.deletions()?;
        walk.end()?;
        let roots = walk.roots.into_iter().map(str::to_owned).collect();
        Ok(Self { shared_types: walk.shared_types, roots, bytes: bytes.clone() })
    }

    /// The update as it was received.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// How many maps, arrays, texts and elements it creates, which bounds the nesting it can add.
    pub fn shared_types(&self) -> usize {
        self.shared_types
    }

    /// The root types that it names. The first item in a root always names it.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.roots.iter().map(String::as_str)
    }
}

/// Checks and decodes a state vector.
pub fn state_vector(bytes: &[u8]) -> Result<StateVector, Malformed> {
    let mut walk = Walk::new(bytes);
    for _ in 0..walk.count()? {
        walk.client()?;
        walk.clock()?;
    }
    walk.end()?;
    Ok(StateVector::decode_v1(bytes)?)
}

/// A cursor that trusts no number it reads.
pub(crate) struct Walk<'a> {
    cursor: Cursor<'a>,
    shared_types: usize,
    roots: BTreeSet<&'a str>,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { cursor: Cursor::new(bytes), shared_types: 0, roots: BTreeSet::new() }
    }

    pub(crate) fn byte(&mut self) -> Result<u8, Malformed> {
        Ok(self.cursor.read_u8()?)
    }

    pub(crate) fn number(&mut self, max: u64) -> Result<u64, Malformed> {
        let number: u64 = self.cursor.read_var()?;
        if number > max {
            return Err(Malformed("a number is out of range"));
        }
        Ok(number)
    }

    /// A number of things still to come, each of which takes at least a byte.
    pub(crate) fn count(&mut self) -> Result<usize, Malformed> {
        let count: u64 = self.cursor.read_var()?;
        usize::try_from(count)
            .ok()
            .filter(|count| *count <= self.cursor.buf.len() - self.cursor.next)
            .ok_or(Malformed("it declares more than it holds"))
    }

    pub(crate) fn client(&mut self) -> Result<u64, Malformed> {
        self.number(MAX_CLIENT)
    }

    fn clock(&mut self) -> Result<u64, Malformed> {
        self.number(MAX_CLOCK)
    }

    pub(crate) fn buffer(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.count()?;
        let start = self.cursor.next;
        self.cursor.next += length;
        Ok(&self.cursor.buf[start..start + length])
    }

    pub(crate) fn string(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.buffer()?).map_err(|_| Malformed("it holds invalid UTF-8"))
    }

    pub(crate) fn json(&mut self) -> Result<&'a str, Malformed> {
        let text = self.string()?;
        // Skipping a value does not recurse, and yrs parses JSON with a depth limit.
        serde_json::from_str::<serde::de::IgnoredAny>(text)
            .map_err(|_| Malformed("it holds invalid JSON"))?;
        Ok(text)
    }

    pub(crate) fn end(&self) -> Result<(), Malformed> {
        if self.cursor.has_content() { Err(Malformed("bytes follow its end")) } else { Ok(()) }
    }

    fn blocks(&mut self) -> Result<(), Malformed> {
        let mut clients = BTreeSet::new();
        for _ in 0..self.count()? {
            let blocks = self.count()?;
            let client = self.client()?;
            if !clients.insert(client) {
                return Err(Malformed("it lists a client twice"));
            }
            let mut clock = self.clock()?;
            for _ in 0..blocks {
                clock += self.block(client, clock)?;
                if clock > MAX_CLOCK {
                    return Err(Malformed("a clock overflows"));
                }
            }
        }
        Ok(())
    }

    /// Walks the block that starts at `clock`, and returns how many ticks it takes.
    fn block(&mut self, client: u64, clock: u64) -> Result<u64, Malformed> {
        const COLLECTED: u8 = 0;
        const SKIPPED: u8 = 10;
        const HAS_ORIGIN: u8 = 0x80;
        const HAS_RIGHT_ORIGIN: u8 = 0x40;
        const HAS_KEY: u8 = 0x20;

        let info = self.byte()?;
        if info == COLLECTED || info == SKIPPED {
            return self.clock();
        }
        for origin in [HAS_ORIGIN, HAS_RIGHT_ORIGIN] {
            if info & origin != 0 {
                self.earlier_id(client, clock)?;
            }
        }
        if info & (HAS_ORIGIN | HAS_RIGHT_ORIGIN) == 0 {
            let parent_is_root = self.number(1)? == 1;
            if parent_is_root {
                let name = self.string()?;
                self.roots.insert(name);
            } else {
                self.earlier_id(client, clock)?;
            }
            if info & HAS_KEY != 0 {
                self.string()?;
            }
        }
        self.content(info & 0x1f)
    }

    fn earlier_id(&mut self, client: u64, clock: u64) -> Result<(), Malformed> {
        let (its_client, its_clock) = (self.client()?, self.clock()?);
        if its_client == client && its_clock >= clock {
            return Err(Malformed("an item refers to its own future"));
        }
        Ok(())
    }

    fn content(&mut self, kind: u8) -> Result<u64, Malformed> {
        const DELETED: u8 = 1;
        const BINARY: u8 = 3;
        const STRING: u8 = 4;
        const EMBED: u8 = 5;
        const FORMAT: u8 = 6;
        const SHARED_TYPE: u8 = 7;
        const VALUES: u8 = 8;
        const SUBDOCUMENT: u8 = 9;

        match kind {
            DELETED => return self.clock(),
            STRING => return Ok(self.string()?.encode_utf16().count() as u64),
            VALUES => {
                let count = self.count()?;
                (0..count).try_for_each(|_| self.value(0))?;
                return Ok(count as u64);
            }
            BINARY => _ = self.buffer()?,
            EMBED => _ = self.json()?,
            FORMAT => _ = (self.string()?, self.json()?),
            SHARED_TYPE => self.shared_type()?,
            SUBDOCUMENT => _ = (self.string()?, self.value(0)?),
            _ => return Err(Malformed("it holds an unknown kind of content")),
        }
        Ok(1)
    }

    fn shared_type(&mut self) -> Result<(), Malformed> {
        use yrs::types::*;

        self.shared_types += 1;
        match self.byte()? {
            TYPE_REFS_XML_ELEMENT => _ = self.string()?,
            TYPE_REFS_ARRAY
            | TYPE_REFS_MAP
            | TYPE_REFS_TEXT
            | TYPE_REFS_XML_FRAGMENT
            | TYPE_REFS_XML_TEXT => {}
            // This includes Y.XmlHook, whose name yrs would misread as the next item.
            _ => return Err(Malformed("it holds an unsupported shared type")),
        }
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<(), Malformed> {
        const BYTES: u8 = 116;
        const ARRAY: u8 = 117;
        const OBJECT: u8 = 118;
        const STRING: u8 = 119;
        const TRUE: u8 = 120;
        const FALSE: u8 = 121;
        const BIGINT: u8 = 122;
        const FLOAT_64: u8 = 123;
        const FLOAT_32: u8 = 124;
        const INTEGER: u8 = 125;
        const NULL: u8 = 126;
        const UNDEFINED: u8 = 127;

        if depth > MAX_VALUE_DEPTH {
            return Err(Malformed("its values nest more than 100 deep"));
        }
        match self.byte()? {
            TRUE | FALSE | NULL | UNDEFINED => {}
            INTEGER => self.integer()?,
            FLOAT_32 => _ = self.cursor.read_exact(4)?,
            FLOAT_64 | BIGINT => _ = self.cursor.read_exact(8)?,
            STRING => _ = self.string()?,
            BYTES => _ = self.buffer()?,
            kind @ (ARRAY | OBJECT) => {
                for _ in 0..self.count()? {
                    if kind == OBJECT {
                        self.string()?;
                    }
                    self.value(depth + 1)?;
                }
            }
            _ => return Err(Malformed("it holds an unknown kind of value")),
        }
        Ok(())
    }

    /// yrs would shift a longer one past 64 bits.
    fn integer(&mut self) -> Result<(), Malformed> {
        for _ in 0..9 {
            if self.byte()? < 0x80 {
                return Ok(());
            }
        }
        Err(Malformed("a number is out of range"))
    }

    fn deletions(&mut self) -> Result<(), Malformed> {
        for _ in 0..self.count()? {
            self.client()?;
            for _ in 0..self.count()? {
                if self.clock()? + self.clock()? > MAX_CLOCK {
                    return Err(Malformed("a clock overflows"));
                }
            }
        }
        Ok(())
    }
}
