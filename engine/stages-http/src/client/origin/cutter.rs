//! Cuts a response that is still arriving after its last whole record.

use bytes::{Bytes, BytesMut};
use millrace_record::format::{Charset, JsonLayout, ReadLayout};
use millrace_stages_basic::formats::Opener;

pub struct Cutter {
    ending: Ending,
    pending: BytesMut,
    scanned: usize,
}

enum Ending {
    Text(Vec<u8>),
    Json(Nesting),
}

#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The last byte, and the last that was not a space.
    last: (u8, u8),
}

impl Cutter {
    /// None if a record of this format cannot be read without those before it.
    pub fn of(opener: &Opener) -> Option<Self> {
        let Opener::Text(options) = opener else { return None };
        let ending = match &options.layout {
            _ if !matches!(options.charset, Charset::Utf8 | Charset::Detect) => return None,
            ReadLayout::Json(JsonLayout::Sequence) => Ending::Json(Nesting::default()),
            ReadLayout::Text(text) if text.separator.is_empty() => Ending::Text(b"\n".to_vec()),
            ReadLayout::Text(text) => Ending::Text(text.separator.clone().into_bytes()),
            _ => return None,
        };
        Some(Self { ending, pending: BytesMut::new(), scanned: 0 })
    }

    /// Gives the records that this piece completes.
    pub fn cut(&mut self, piece: &[u8]) -> Bytes {
        self.pending.extend_from_slice(piece);
        // UTF-16 shows at the start, and cannot be cut by bytes.
        if matches!(self.pending[..], [_] | [0 | 0xFE | 0xFF, ..] | [_, 0, ..]) && self.pending[..] != *b"\n" {
            return Bytes::new();
        }
        let mut end = 0;
        for at in self.scanned..self.pending.len() {
            match &mut self.ending {
                Ending::Text(separator) if self.pending[end..=at].ends_with(separator) => end = at + 1,
                Ending::Text(_) => {}
                Ending::Json(nesting) => end = nesting.step(self.pending[at], at).unwrap_or(end),
            }
        }
        self.scanned = self.pending.len() - end;
        self.pending.split_to(end).freeze()
    }

    pub fn held(&self) -> usize {
        self.pending.len()
    }

    pub fn rest(self) -> Bytes {
        self.pending.freeze()
    }
}

impl Nesting {
    /// Where a value ends, if the byte at `at` shows that.
    fn step(&mut self, byte: u8, at: usize) -> Option<usize> {
        let (last, last_sign) = self.last;
        self.last = (byte, if byte.is_ascii_whitespace() { last_sign } else { byte });
        if self.in_string && byte != b'\n' {
            self.in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return None;
        }
        (self.in_string, self.is_escaped) = (byte == b'"', false);
        match byte {
            // No value goes on like this, so the one before was left open, and must not hold up all that follow.
            b'{' | b'[' if last == b'\n' && !matches!(last_sign, b'[' | b',' | b':') => {
                self.depth = 1;
                return Some(at);
            }
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' if self.depth > 0 => {
                self.depth -= 1;
                return (self.depth == 0).then_some(at + 1);
            }
            b'\n' if self.depth == 0 => return Some(at + 1),
            _ => {}
        }
        None
    }
}
