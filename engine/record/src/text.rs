//! Makes short strings where they are to stay.
//!
//! A `CompactString` that may be of any length is built on the stack and then copied, and the processor stalls on that
//! copy. One that is known to be short is built in registers, so the long ones are sent another way.

use compact_str::CompactString;

const INLINE_BYTES: usize = size_of::<CompactString>();

/// Gives the text to `store`, which should be small, as it is compiled twice.
#[inline(always)]
pub fn store_text(text: &str, store: impl FnOnce(CompactString)) {
    #[inline(never)]
    fn store_long(text: &str, store: impl FnOnce(CompactString)) {
        store(CompactString::new(text));
    }
    if text.len() <= INLINE_BYTES { store(CompactString::new(text)) } else { store_long(text, store) }
}
