//! Reading a message from its start, without trusting the lengths in it.

use bytes::{Buf, Bytes};

pub struct Cursor(pub Bytes);

impl Cursor {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&mut self, count: usize) -> Option<Bytes> {
        (count <= self.0.len()).then(|| self.0.split_to(count))
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.try_get_u8().ok()
    }

    /// A number of up to eight bytes, with the most significant first.
    pub fn big(&mut self, bytes: usize) -> Option<u64> {
        (bytes <= 8).then(|| self.0.try_get_uint(bytes).ok())?
    }

    pub fn little(&mut self, bytes: usize) -> Option<u64> {
        (bytes <= 8).then(|| self.0.try_get_uint_le(bytes).ok())?
    }

    /// Text that ends with a zero.
    pub fn text(&mut self) -> Option<String> {
        let text = self.bytes(self.0.iter().position(|&byte| byte == 0)?)?;
        self.byte().map(|_| String::from_utf8_lossy(&text).into_owned())
    }
}
